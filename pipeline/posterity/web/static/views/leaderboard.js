// One page of a metric's keys. The server searches and sorts, so the number of keys does not matter here.

import { intervals } from "../charts/interval.js";
import { html } from "../dom.js";
import { count, digitsBetween, estimate, keyText, percent, unitOf } from "../format.js";
import { changed, go, parsed } from "../route.js";
import { cell, keyName, keyOf, table } from "./parts.js";

export const PAGE_ROWS = 20;
const MOST_COMPARED = 8;

export const pickedKeys = () => (Array.isArray(parsed("compare")) ? parsed("compare") : []);

function sorter(answer, column, text, kind) {
  const order = answer.sort === column ? answer.order : undefined;
  const opposite = { ascending: "descending", descending: "ascending" }[order];
  const onclick = () => go({ sort: column, order: opposite ?? (kind === "text" ? "ascending" : "descending"), offset: null });
  return html("th", { scope: "col", class: kind, "aria-sort": order }, html("button", { onclick, "data-focus": `sort ${column}` }, text));
}

function picker(key, focus) {
  const picked = pickedKeys();
  const others = picked.filter((other) => JSON.stringify(other) !== JSON.stringify(key));
  const checked = others.length < picked.length;
  const after = checked ? others : [...picked, key];
  return html("input", {
    type: "checkbox",
    checked,
    disabled: after.length > MOST_COMPARED,
    "aria-label": `Compare ${keyText(key)}`,
    "data-focus": `pick ${focus}`,
    onchange: () => go({ compare: after.length ? JSON.stringify(after) : null }, { replace: true }),
  });
}

function pager({ total, rows, pending }, { offset }, comparable) {
  const turn = (text, to, possible) =>
    html("button", { "aria-disabled": String(!possible), "data-focus": text, onclick: () => possible && go({ offset: to || null }) }, text);
  const range = rows.length ? `${count(offset + 1)} to ${count(offset + rows.length)} of ${count(total)}` : "";
  const hints = [range, pending > 0 && "corrected for delay where trials are pending", comparable && pickedKeys().length < 2 && "tick two keys to compare them"];
  return html(
    "footer",
    {},
    html("p", { class: "quiet" }, hints.filter(Boolean).join(" · ")),
    turn("Previous", Math.max(0, offset - PAGE_ROWS), offset > 0),
    turn("Next", offset + PAGE_ROWS, offset + PAGE_ROWS < total),
  );
}

export function leaderboard(metric, answer, request, shownKey) {
  if (!answer.total) {
    return html("p", { class: "empty" }, request.search ? `No key contains "${request.search}".` : "Nothing has been counted yet.");
  }
  const unit = unitOf(metric);
  const comparable = answer.keys > 1 && !metric.component;
  const drawing = intervals(answer.rows, unit);
  const headings = [
    comparable && html("td", { class: "pick" }),
    answer.labels.map((label) => sorter(answer, label, label, "text")),
    !answer.labels.length && html("td"),
    sorter(answer, "n", "n", "figure amount"),
    metric.awaits_outcome && sorter(answer, "pending", "Pending", "figure minor"),
    sorter(answer, "mean", "Mean", "figure"),
    sorter(answer, "low", "Low", "figure minor"),
    sorter(answer, "high", "High", "figure minor"),
    html("th", { scope: "col", class: "drawing", "aria-label": `${percent(request.level)} interval` }, drawing.axis),
  ];
  const rows = answer.rows.map((row) => {
    const key = keyOf(row, metric.by);
    const id = JSON.stringify(key);
    const focus = JSON.stringify(keyOf(row, answer.labels));
    const write = (value) => unit(value, digitsBetween(row.low, row.high), { padded: true });
    const [first, ...rest] = answer.labels.map((label) => keyName({ label: row[label] }));
    const link = html("a", { href: changed({ key: id }), title: keyText(key), "data-focus": focus }, first ?? "overall");
    const onclick = ({ target }) => target.closest("a, .pick") || go({ key: id });
    return html(
      "tr",
      { onclick, "aria-current": id === JSON.stringify(shownKey) && "true" },
      comparable && cell(picker(key, focus), "pick"),
      html("th", { scope: "row" }, link),
      rest.map((name) => cell(name, "text")),
      cell(count(row.n), "figure amount"),
      metric.awaits_outcome && cell(count(row.pending), "figure minor"),
      cell(write(row.mean), "figure strong"),
      cell(write(row.low), "figure minor"),
      cell(write(row.high), "figure minor"),
      cell(drawing.draw(row, estimate(unit, row).interval), "drawing"),
    );
  });
  return [table("Keys", headings, rows), pager(answer, request, comparable)];
}
