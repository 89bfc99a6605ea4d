// A metric's page: its totals and warnings, the leaderboard, and beside it a key or a comparison.

import { html, show } from "../dom.js";
import { compact } from "../format.js";
import { panel } from "../panel.js";
import { parsed, route } from "../route.js";
import { comparison } from "./compare.js";
import { controls } from "./controls.js";
import { keyDetail } from "./key.js";
import { leaderboard, PAGE_ROWS, pickedKeys } from "./leaderboard.js";
import { keyOf, notices, tile } from "./parts.js";

const ESTIMATED = { exponential: "estimates are of the rate, 1 / mean", lognormal: "estimates are of the mean logarithm" };

function definition({ family, component, by, outcome, window, given, better }) {
  const parts = [
    outcome ? `${outcome} within ${window}${given ? `, given ${given}` : ""}` : "Read from each impression",
    by.length ? `by ${by.join(" and ")}` : "overall",
    ESTIMATED[family],
    !component && `${better} is better`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** What the leaderboard, the key and the comparison all depend on. */
function reading(metric) {
  const { level = 0.95, settled } = route();
  return { metric: metric.name, level: Number(level), settled: Boolean(settled) };
}

function listing() {
  const { search, sort, order, offset = 0 } = route();
  return { search, sort, order, offset: Number(offset), limit: PAGE_ROWS };
}

export function metricPage(metric) {
  const totals = html("dl", { class: "tiles" });
  const warnings = html("div", { class: "stack notices" });
  const board = html("div", { id: "leaderboard" });
  const compared = html("section", { id: "comparison", class: "card stack detail", "aria-label": "Comparison", hidden: true });
  const detail = html("section", { id: "key", class: "card stack detail", "aria-label": "Key", hidden: true });
  const form = controls(metric);
  let pipeline, report, leader, shownKey;

  const updateBoard = panel(board, "report", (answer, request) => {
    report = { answer, request };
    leader ??= answer.rows.length ? keyOf(answer.rows[0], metric.by) : undefined;
    show(totals, tile("keys", compact(answer.keys)), tile("observations", compact(answer.n)), metric.awaits_outcome && tile("pending", compact(answer.pending)));
    show(warnings, notices(answer.warnings, "warning"));
    updateSide();
    return leaderboard(metric, answer, request, shownKey);
  });
  const updateKey = panel(detail, "key", (answer, request) => keyDetail(pipeline, metric, answer, request));
  const updateComparison = panel(compared, "compare", (answer, request) => comparison(metric, answer, request));

  function updateSide() {
    const picked = pickedKeys();
    shownKey = parsed("key") ?? leader;
    detail.hidden = !shownKey;
    compared.hidden = picked.length < 2;
    if (!detail.hidden) updateKey({ ...reading(metric), key: shownKey }, pipeline.snapshot);
    if (!compared.hidden) updateComparison({ ...reading(metric), keys: picked, baseline: picked[0], densities: true }, pipeline.snapshot);
  }

  let selection;
  function update(latest) {
    pipeline = latest;
    form.update();
    updateBoard({ ...reading(metric), ...listing() }, pipeline.snapshot);
    updateSide();
    const previous = selection;
    selection = { key: route().key, compare: route().compare };
    if (!report || JSON.stringify(selection) === JSON.stringify(previous)) return;
    show(board, leaderboard(metric, report.answer, report.request, shownKey));
    if (selection.key !== previous.key && matchMedia("(max-width: 68rem)").matches) detail.scrollIntoView();
  }

  const content = html(
    "div",
    { class: "stack" },
    html(
      "header",
      { class: "masthead" },
      html("div", {}, html("h1", {}, metric.name, html("span", { class: "pill" }, metric.family)), html("p", { class: "quiet" }, definition(metric))),
      totals,
    ),
    warnings,
    html(
      "div",
      { class: "columns" },
      html("section", { class: "card board", "aria-label": "Leaderboard" }, form.content, board),
      html("div", { class: "stack" }, compared, detail),
    ),
  );
  return { content, update };
}
