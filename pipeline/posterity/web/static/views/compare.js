// The ticked keys against each other. The first is the baseline.

import { densityChart } from "../charts/density.js";
import { html } from "../dom.js";
import { keyText, number, probability, signedPercent, unitOf } from "../format.js";
import { go } from "../route.js";
import { cell, heading, keyName, keyOf, notices, table } from "./parts.js";

function lift(row) {
  if (row.lift === null) return "–";
  const interval = `${signedPercent(row.lift_low)} to ${signedPercent(row.lift_high)}`;
  return [signedPercent(row.lift), html("small", { class: "quiet" }, interval)];
}

export function comparison(metric, answer, { keys }) {
  const unit = unitOf(metric);
  const place = (row) => keys.findIndex((key) => metric.by.every((field) => key[field] === row[field]));
  const curves = answer.densities.map(({ row, x, posterior }) => ({ x, density: posterior, kind: `series-${place(answer.rows[row])}` }));
  const rows = answer.rows.map((row) => {
    const key = keyOf(row, metric.by);
    const name = html("th", { scope: "row", title: keyText(key) }, html("i", { class: `swatch series-${place(row)}` }), keyName(key));
    const against = place(row) === 0 ? [cell("baseline", "figure quiet"), cell("")] : [cell(lift(row)), cell(number(row.bayes_factor, 2))];
    return html("tr", {}, name, cell(html("b", {}, probability(row.p_best))), cell(unit(row.expected_loss, 2)), against);
  });
  const clear = html("button", { class: "plain", "data-focus": "clear", onclick: () => go({ compare: null }) }, "Clear");
  return [
    html("header", {}, html("h2", {}, `${keys.length} keys compared`), clear),
    curves.length > 0 && densityChart("The posterior density of each key", curves, unit),
    table("Comparison", [heading("Key", "text"), ...["P(best)", "Exp. loss", "Lift", "Bayes factor"].map((text) => heading(text))], rows),
    notices(answer.notes, "note"),
  ];
}
