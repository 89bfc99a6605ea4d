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

/** Categories share an axis, but each field of a vector has its own scale, and so its own chart. */
function charts({ component }, rows, draw) {
  const shown = rows.slice(0, MOST_SERIES).map((row, index) => ({ row, index }));
  return component === "field" ? shown.map((one) => [html("h4", {}, one.row.field), draw([one])]) : draw(shown);
}

function densities({ densities: found, rows }, metric, unit) {
  if (!found.length) return html("p", { class: "quiet" }, "Too little has been seen for a proper posterior.");
  const hasPrior = found.some(({ prior }) => prior.some((height) => height !== null));
  const curves = ({ row, index }) =>
    found
      .filter((density) => density.row === index)
      .flatMap(({ x, prior, posterior }) => [
        { x, density: prior, kind: "prior" },
        { x, density: posterior, kind: `series-${index}`, interval: [row.low, row.high] },
      ]);
  return [
    legend([["prior", hasPrior ? "prior" : "improper prior, not drawn"], ["", "posterior"]]),
    charts(metric, rows, (some) => densityChart("The prior and posterior densities", some.flatMap(curves), unit)),
  ];
}

function history({ history: buckets, rows }, pipeline, metric, unit, level) {
  if (!buckets.length) return html("p", { class: "quiet" }, "Nothing has been counted for this key.");
  const series = ({ row, index }) => ({
    kind: `series-${index}`,
    rows: buckets.filter((bucket) => !metric.component || bucket[metric.component] === row[metric.component]),
  });
  const description = `The estimate in each ${pipeline.bucket} bucket`;
  return [
    legend([["band", `${percent(level)} interval`], ["volume", "observations"]]),
    charts(metric, rows, (some) => historyChart(description, some.map(series), unit, bucketWriter(pipeline))),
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
    section(metric.family === "lognormal" ? "Belief in the mean log" : "Belief", densities(answer, metric, unit)),
    section("History", history(answer, pipeline, metric, unit, level)),
    section("Counted", counted(metric, answer)),
    notices(answer.notes, "note"),
  ];
}
