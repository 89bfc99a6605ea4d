// Asking for the server's token.

import { html } from "../dom.js";

let asking;

/** Calls made while the dialog is open share its answer. */
export function askForToken({ refused }) {
  return (asking ??= new Promise((resolve) => {
    const input = html("input", { type: "password", required: true, pattern: " *[!-~]+ *", autocomplete: "current-password" });
    const submit = (event) => {
      event.preventDefault();
      dialog.remove();
      asking = undefined;
      resolve(input.value.trim());
    };
    const dialog = html(
      "dialog",
      { class: "card", "aria-label": "Token", onclose: () => dialog.isConnected && dialog.showModal() },
      html(
        "form",
        { onsubmit: submit },
        html("h2", {}, "This server needs its token"),
        html("p", { class: "quiet" }, "It is the server's POSTERITY_TOKEN. This tab keeps it until you close it."),
        refused && html("p", { class: "notice error", role: "alert" }, "That token was refused."),
        html("label", {}, "Token", input),
        html("button", { class: "primary" }, "Continue"),
      ),
    );
    document.body.append(dialog);
    dialog.showModal();
  }));
}
