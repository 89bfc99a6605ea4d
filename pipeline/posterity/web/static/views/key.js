// One key: its estimate, its prior and posterior, its history, and what was counted.

import { densityChart } from "../charts/density.js";
import { historyChart } from "../charts/history.js";
import { legend } from "../charts/plot.js";
import { html } from "../dom.js";
import { bucketWriter, count, estimate, parameter, percent, unitOf, words } from "../format.js";
import { facts, keyName, notices, section } from "./parts.js";

const MOST_SERIES = 8;

function headline(unit, row, level) {
  const { mean, interval } = estimate(unit, row);
  const explained = row.low === null ? interval : `${percent(level)} interval ${interval}`;
  return html("p", { class: "headline" }, html("strong", {}, mean), html("span", { class: "quiet" }, explained));
}

function componentEstimate(unit, row, name, index) {
  const { mean, interval } = estimate(unit, row);
  const swatch = index < MOST_SERIES && html("i", { class: `swatch series-${index}` });
  return [[swatch, name], [html("b", {}, mean), html("span", { class: "quiet" }, ` (${interval})`)]];
}

function densities({ densities: found, rows }, unit) {
  if (!found.length) return html("p", { class: "quiet" }, "Too little has been seen for a proper posterior.");
  const hasPrior = found.some(({ prior }) => prior.some((height) => height !== null));
  const curves = found.flatMap(({ row, x, prior, posterior }) => [
    { x, density: prior, kind: "prior" },
    { x, density: posterior, kind: `series-${row}`, interval: [rows[row].low, rows[row].high] },
  ]);
  return [
    legend([["prior", hasPrior ? "prior" : "flat prior, not drawn"], ...(rows.length === 1 ? [["", "posterior"]] : [])]),
    densityChart("The prior and posterior densities", curves, unit),
  ];
}

function history({ history: buckets, rows }, pipeline, { component }, unit, level) {
  if (!buckets.length) return html("p", { class: "quiet" }, "Nothing has been counted for this key.");
  const series = rows.slice(0, MOST_SERIES).map((row, index) => ({
    kind: `series-${index}`,
    rows: buckets.filter((bucket) => !component || bucket[component] === row[component]),
  }));
  return [
    legend([["band", `${percent(level)} interval`], ["volume", "observations"]]),
    historyChart(`The estimate in each ${pipeline.bucket} bucket`, series, unit, bucketWriter(pipeline)),
  ];
}

function counted(metric, { counted: sums, rows: [row], prior, posterior }) {
  const { n, failures, scatter, ...shown } = sums;
  const amount = (value) => (Number.isInteger(value) ? count(value) : parameter(value));
  const total = ([name, value]) => [name === "mean" && metric.family === "lognormal" ? "mean log" : words(name), amount(value)];
  return facts([
    ["observations", count(row.n)],
    ...(n ? Object.entries(shown).map(total) : []),
    metric.awaits_outcome && [`pending, inside the ${metric.window} window`, count(row.pending)],
    ["prior", parameter(prior)],
    ["posterior", parameter(posterior)],
    row.prior_share !== null && ["prior's share", percent(row.prior_share)],
  ]);
}

export function keyDetail(pipeline, metric, answer, { key, level }) {
  const unit = unitOf(metric);
  const { rows, corrected } = answer;
  return [
    html("header", {}, html("h2", {}, keyName(key)), corrected && html("span", { class: "pill warn" }, "Corrected for delay")),
    metric.component
      ? facts(rows.map((row, index) => componentEstimate(unit, row, row[metric.component], index)))
      : headline(unit, rows[0], level),
    section(metric.family === "lognormal" ? "Belief in the mean log" : "Belief", densities(answer, unit)),
    section("History", history(answer, pipeline, metric, unit, level)),
    section("Counted", counted(metric, answer)),
    notices(answer.notes, "note"),
  ];
}
