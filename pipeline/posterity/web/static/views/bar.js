// The bar at the top: where to go, and how fresh the figures are.

import { html, show } from "../dom.js";
import { duration } from "../format.js";
import { address } from "../route.js";

const STALE_AFTER_SECONDS = 60;

export function drawNavigation(pipeline, metric, page) {
  const link = (text, href, current) => html("a", { href, "aria-current": current && "page", "data-focus": href }, text);
  show(
    document.getElementById("navigation"),
    html("span", { class: "pipeline" }, pipeline.name),
    pipeline.metrics.map(({ name }) => link(name, address({ metric: name }), name === metric)),
    html("span", { class: "gap" }),
    link("Health", address({ page: "health" }), page === "health"),
    link("API", "docs"),
  );
}

function freshness(pipeline) {
  if (!pipeline) return ["bad", "Server unreachable"];
  if (pipeline.problem || pipeline.stale_seconds > STALE_AFTER_SECONDS) return ["warn", `Stale for ${duration(pipeline.stale_seconds)}`];
  return pipeline.source === "file" ? ["still", "Ledger file"] : ["good", "Live"];
}

export function drawFreshness(pipeline) {
  const [kind, text] = freshness(pipeline);
  const title = pipeline && (pipeline.problem ?? `Snapshot ${pipeline.snapshot}`);
  show(document.getElementById("freshness"), html("span", { class: `pill ${kind}`, title }, text));
}
