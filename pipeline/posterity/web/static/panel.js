// A part of the page that is drawn from one request.

import { call } from "./api.js";
import { html, show } from "./dom.js";

/**
 * Returns `update(request, snapshotId)`. It asks again only when one of the two has changed, keeps one request in
 * flight, and never draws the answer to a question that has since changed.
 */
export function panel(element, path, draw) {
  let wanted, settled, running;

  async function catchUp() {
    running = true;
    while (wanted.stamp !== settled?.stamp) {
      const asked = wanted;
      element.setAttribute("aria-busy", asked.question !== settled?.question);
      const { content, failed } = await call(path, asked.request).then(
        (answer) => ({ content: () => draw(answer, asked.request) }),
        (error) => ({ content: () => html("p", { class: "notice error", role: "alert" }, error.message), failed: true }),
      );
      if (asked.question === wanted.question) show(element, content());
      settled = asked;
      if (failed && asked === wanted) {
        settled = { question: asked.question };
        break;
      }
    }
    element.setAttribute("aria-busy", false);
  }

  return (request, snapshotId) => {
    const question = JSON.stringify(request);
    wanted = { request, question, stamp: question + snapshotId };
    if (!running) catchUp().finally(() => (running = false));
  };
}
