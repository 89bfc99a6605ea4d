// The pipeline's health: what became of every record, and how recently each part was heard from.

import { html, show } from "../dom.js";
import { compact, count, duration, percent } from "../format.js";
import { cell, facts, heading, notices, table, tile } from "./parts.js";

const FATES = {
  accepted: "counted",
  duplicate: "counted once",
  ignored: "met no source's condition",
  rejected: "unreadable, and kept",
  late: "too old for the window",
};
const REMARKS = {
  unmatched: () => "Outcomes whose impression is unknown",
  conflicting: () => "Duplicates that differ in more than time",
  outside: (metric) => `Outcomes outside the window of ${metric}`,
  skipped: (metric, reason) => `Observations skipped by ${metric}: ${reason}`,
};
const CONFLICTS = "Some duplicates differ in more than time, which usually means that id names a field that is not unique.";

const age = (time) => (time ? `${duration(Math.max(0, (Date.now() - new Date(time)) / 1000))} ago` : "never");
const card = (title, ...content) => html("section", { class: "card" }, html("h2", {}, title), content);

function fates(tallies) {
  const total = Object.keys(FATES).reduce((sum, fate) => sum + (tallies[fate] ?? 0), 0);
  const tiles = Object.entries(FATES).map(([fate, meaning]) => {
    const events = tallies[fate] ?? 0;
    return tile(fate, compact(events), `${events ? `${percent(events / total)} · ` : ""}${meaning}`);
  });
  return html("dl", { class: "tiles" }, tiles);
}

function remarks(tallies) {
  const entries = Object.entries(tallies).flatMap(([name, events]) => {
    const [kind, ...rest] = name.split(":");
    return kind in FATES || !events ? [] : [[REMARKS[kind]?.(...rest) ?? name, count(events)]];
  });
  return entries.length ? facts(entries) : html("p", { class: "quiet" }, "Nothing was unmatched, skipped or outside its window.");
}

const freshness = ({ snapshot, source, taken_at, stale_seconds }) =>
  facts([
    ["Read from", source === "file" ? "a ledger file" : "Postgres"],
    ["Snapshot", html("span", { title: snapshot }, snapshot.slice(0, 24))],
    ["Written", age(taken_at)],
    ["Known to be current", `${duration(stale_seconds)} ago`],
  ]);

const metrics = (pipeline) =>
  table(
    "Metrics",
    [heading("Metric", "text"), heading("Family", "text"), heading("Keys"), heading("Observations")],
    pipeline.metrics.map(({ name, family, keys, n }) =>
      html("tr", {}, cell(name, "text"), cell(family, "text"), cell(count(keys)), cell(count(n))),
    ),
  );

const partitions = (pipeline) =>
  table(
    "Partitions",
    [heading("Partition", "text"), heading("Blocks"), heading("Events in window"), heading("Written")],
    pipeline.partitions.map(({ partition, offset, window_events, taken_at }) =>
      html("tr", {}, cell(partition, "text"), cell(count(offset)), cell(count(window_events)), cell(age(taken_at))),
    ),
  );

export function healthPage() {
  const content = html("div", { class: "stack" });
  const update = (pipeline) =>
    show(
      content,
      html("header", {}, html("h1", {}, "Pipeline health"), html("p", { class: "quiet" }, "Every event ends in exactly one of five tallies.")),
      notices([pipeline.problem, pipeline.tallies.conflicting && CONFLICTS].filter(Boolean), "warning"),
      fates(pipeline.tallies),
      html(
        "div",
        { class: "cards" },
        card("Freshness", freshness(pipeline)),
        card("Beside the tallies", remarks(pipeline.tallies)),
        card("Metrics", metrics(pipeline)),
        pipeline.partitions.length > 0 && card("Partitions", partitions(pipeline)),
      ),
    );
  return { content, update };
}
