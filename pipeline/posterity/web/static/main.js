// The dashboard: asks after the pipeline every second, and has the current page bring itself up to date.

import { call } from "./api.js";
import { html, show } from "./dom.js";
import { route } from "./route.js";
import { drawFreshness, drawNavigation } from "./views/bar.js";
import { healthPage } from "./views/health.js";
import { metricPage } from "./views/metric.js";

const POLL_MS = 1000;
let pipeline, page;

function draw() {
  if (!pipeline) return;
  const { metric: name = pipeline.metrics[0].name, page: other } = route();
  const metric = other === "health" ? undefined : pipeline.metrics.find((candidate) => candidate.name === name);
  const title = other === "health" ? "Pipeline health" : name;
  if (page?.title !== title) {
    page = { title, ...(metric ? metricPage(metric) : other === "health" ? healthPage() : unknownPage(name)) };
    show(document.getElementById("page"), page.content);
    drawNavigation(pipeline, metric?.name, other);
    document.title = `${title} · ${pipeline.name} · Posterity`;
  }
  page.update(pipeline);
}

const unknownPage = (name) => ({ content: html("p", { class: "notice error" }, `There is no metric "${name}".`), update() {} });

async function poll() {
  if (!document.hidden || !pipeline) {
    const answer = await call("pipeline").catch(() => null);
    pipeline = answer ?? pipeline;
    drawFreshness(answer);
    if (answer) draw();
  }
}

const pollForEver = () => poll().finally(() => setTimeout(pollForEver, POLL_MS));

addEventListener("hashchange", draw);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  document.querySelector("input[type=search]")?.focus();
});
pollForEver();
