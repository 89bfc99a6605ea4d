// The API's page, drawn from the OpenAPI document, with a form to try each call.

import { call } from "./api.js";
import { html, show } from "./dom.js";

const api = await (await fetch("openapi.json")).json();
const nameOf = (schema) => schema.$ref.split("/").at(-1);
const resolved = (schema) => (schema.$ref ? api.components.schemas[nameOf(schema)] : schema);
const schemaOf = (message) => message.content["application/json"].schema;

function typeText(schema) {
  if (schema.$ref) return nameOf(schema);
  if (schema.anyOf) return schema.anyOf.map(typeText).join(" | ");
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.items) return `[${typeText(schema.items)}]`;
  return schema.additionalProperties ? `{name: ${typeText(schema.additionalProperties)}}` : (schema.type ?? "any");
}

const BOUNDS = {
  minimum: "at least",
  exclusiveMinimum: "above",
  maximum: "at most",
  exclusiveMaximum: "below",
  maxItems: "items at most",
  maxLength: "characters at most",
  default: "default",
};

const boundsOf = (schema) => [
  ...(schema.anyOf ?? []).flatMap(boundsOf),
  ...Object.entries(BOUNDS).flatMap(([name, text]) => (name in schema ? [`${text} ${JSON.stringify(schema[name])}`] : [])),
];

function fields(schema) {
  const { properties = {}, required = [] } = resolved(schema);
  const rows = Object.entries(properties).sort(([a], [b]) => required.includes(b) - required.includes(a)).map(([name, field]) => {
    const inner = [field, field.items, ...(field.anyOf ?? [])].find((part) => part?.$ref);
    const bounds = [required.includes(name) && "required", ...boundsOf(field)].filter(Boolean).join(", ");
    return html(
      "tr",
      {},
      html("th", { scope: "row" }, html("code", {}, name)),
      html(
        "td",
        {},
        html("p", {}, html("code", {}, typeText(field)), " ", html("span", { class: "quiet" }, bounds)),
        html("p", {}, field.description),
        inner && html("details", {}, html("summary", {}, `Fields of ${nameOf(inner)}`), fields(inner)),
      ),
    );
  });
  return html("table", {}, html("tbody", {}, rows));
}

function trial(path, body) {
  const example = body && JSON.stringify(body.content["application/json"].example, null, 2);
  const input = body && html("textarea", { rows: example.split("\n").length + 1, spellcheck: "false", "aria-label": `Request to ${path}` }, example);
  const output = html("pre", { hidden: true, tabindex: 0 });
  async function send(event) {
    event.preventDefault();
    try {
      show(output, JSON.stringify(await call(path.replace("/api/", ""), input && JSON.parse(input.value)), null, 2));
    } catch (error) {
      show(output, error.message);
    }
    output.hidden = false;
  }
  return html("form", { class: "stack", onsubmit: send }, input, html("button", { class: "primary" }, "Send"), output);
}

const operation = (path, method, { summary, description, requestBody, responses }) =>
  html(
    "section",
    { class: "card stack operation" },
    html("h2", {}, html("span", { class: `pill ${method === "get" ? "good" : ""}` }, method.toUpperCase()), html("code", {}, path)),
    html("p", {}, summary, " ", html("span", { class: "quiet" }, description)),
    html(
      "div",
      { class: "halves" },
      html(
        "div",
        { class: "stack" },
        requestBody && html("details", { open: true }, html("summary", {}, "Request"), fields(schemaOf(requestBody))),
        html("details", {}, html("summary", {}, "Answer"), fields(schemaOf(responses[200]))),
      ),
      path.startsWith("/api/") && trial(path, requestBody),
    ),
  );

show(
  document.getElementById("page"),
  html(
    "div",
    { class: "stack" },
    html("header", {}, html("h1", {}, api.info.title), html("p", { class: "quiet" }, api.info.description)),
    Object.entries(api.paths).map(([path, methods]) =>
      Object.entries(methods).map(([method, details]) => operation(path, method, details)),
    ),
  ),
);
