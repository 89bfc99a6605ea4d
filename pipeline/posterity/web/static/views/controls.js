// The leaderboard's search box and options. They are built once, so that a live update never interrupts typing.

import { html } from "../dom.js";
import { percent } from "../format.js";
import { go, route } from "../route.js";

const TYPING_PAUSE_MS = 150;

export function controls(metric) {
  let typing;
  const search = html("input", {
    type: "search",
    placeholder: "Search keys",
    "aria-label": "Search keys",
    "aria-keyshortcuts": "/",
    maxlength: 200,
    oninput() {
      clearTimeout(typing);
      typing = setTimeout(() => {
        typing = undefined;
        if (search.isConnected) go({ search: search.value, offset: null }, { replace: true });
      }, TYPING_PAUSE_MS);
    },
  });
  const level = html(
    "select",
    { onchange: () => go({ level: level.value }) },
    [0.5, 0.8, 0.9, 0.95, 0.99].map((value) => html("option", { value }, percent(value))),
  );
  const settled = html("input", { type: "checkbox", onchange: () => go({ settled: settled.checked ? 1 : null, offset: null }) });

  function update() {
    const state = route();
    if (!typing && search.value !== (state.search ?? "")) search.value = state.search ?? "";
    if (level.value !== (state.level ?? "0.95")) level.value = state.level ?? "0.95";
    settled.checked = Boolean(state.settled);
  }

  const content = html(
    "div",
    { class: "controls", role: "search" },
    search,
    metric.awaits_outcome && html("label", { title: "Leave out trials still inside their window" }, settled, "Settled only"),
    html("label", {}, "Interval", level),
  );
  return { content, update };
}
