// Small pieces that several views use.

import { html } from "../dom.js";

export const tile = (name, value, detail) =>
  html("div", { class: "tile" }, html("dt", {}, name), html("dd", {}, value), detail && html("dd", { class: "quiet" }, detail));

export const facts = (entries) =>
  html("dl", { class: "facts" }, entries.filter(Boolean).map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));

export const notices = (sentences, kind) => sentences.map((text) => html("p", { class: `notice ${kind}` }, text));

export const section = (title, ...content) => html("section", {}, html("h3", {}, title), content);

/** A key's fields side by side. `bdi` keeps right-to-left text from reordering its neighbours. */
export function keyName(key) {
  const parts = Object.values(key).map((part) => html("bdi", { class: part === null && "none" }, part ?? "(none)"));
  return html("span", { class: "key" }, parts.length ? parts : "overall");
}

export const keyOf = (row, fields) => Object.fromEntries(fields.map((field) => [field, row[field]]));

export const table = (caption, headings, rows) =>
  html(
    "div",
    { class: "scroll" },
    html("table", { "aria-label": caption }, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, rows)),
  );

export const heading = (text, kind = "figure") => html("th", { scope: "col", class: kind }, text);

export const cell = (content, kind = "figure") => html("td", { class: kind }, content);
