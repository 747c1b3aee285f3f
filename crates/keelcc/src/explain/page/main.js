// The list of functions, and the view that the address names.
import { codeView } from "./code.js";
import { compareView } from "./compare.js";
import { deadCodeView } from "./dead.js";
import { figure, hint, html } from "./dom.js";
import { inliningView } from "./inlining.js";
import { passesView } from "./passes.js";
import { cyclesOf, link, report } from "./report.js";
import { scheduleView } from "./schedule.js";

/** @import {Trace, Variant} from "./report.js" */

const VIEWS = [
  { id: "code", title: "Code", build: codeView },
  { id: "inlining", title: "Inlining", build: inliningView },
  { id: "dead-code", title: "Dead code", build: deadCodeView },
  { id: "schedule", title: "Schedule", build: scheduleView },
  { id: "passes", title: "Passes", build: passesView },
  ...(report.variants.length > 1 ? [{ id: "compare", title: "Compare", build: compareView }] : []),
];

const search = /** @type {HTMLInputElement} */ (document.getElementById("search"));

/** @param {string} id @param {(Node | false)[]} children */
function put(id, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) if (child) fragment.append(child);
  document.getElementById(id)?.replaceChildren(fragment);
}

function current() {
  const params = new URLSearchParams(location.hash.slice(1));
  const variant = report.variants.find((it) => it.title === params.get("variant")) ?? report.variants[0];
  /** @type {Trace | undefined} */
  const trace = variant.functions.find((it) => it.name === params.get("function")) ?? variant.functions[0];
  return { params, variant, trace };
}

function showFunctions() {
  const { variant, trace } = current();
  const found = variant.functions.filter((it) => it.name.toLowerCase().includes(search.value.toLowerCase()));
  const item = (/** @type {Trace} */ it) => {
    const attributes = {
      class: "item",
      href: link({ function: it.name }),
      title: it.name,
      "aria-current": it === trace,
    };
    return html(
      "a",
      attributes,
      html("span", {}, it.name),
      html("small", {}, it.code ? figure(cyclesOf(it)) : "inlined"),
    );
  };
  put("functions", found.length ? found.map(item) : [hint("No function matches.")]);
}

/** @param {Variant} variant @param {Trace} trace */
function showHeading(variant, trace) {
  const choice = (/** @type {Variant} */ it) =>
    html(
      "a",
      { class: "tab", href: link({ variant: it.title, function: trace.name }), "aria-current": it === variant },
      it.title,
    );
  put("heading", [
    html("h2", {}, trace.name),
    trace.code !== null && hint(`${figure(cyclesOf(trace))} estimated cycles, size ${trace.size}`),
    ...(report.variants.length > 1 ? report.variants.map(choice) : [hint(variant.title)]),
  ]);
}

function show() {
  const { params, variant, trace } = current();
  showFunctions();
  if (!trace) return put("view", [html("div", { class: "prose" }, hint("The file has no function that is used."))]);
  const view = VIEWS.find((it) => it.id === params.get("view")) ?? VIEWS[0];
  document.title = `${trace.name}: ${view.title}`;
  showHeading(variant, trace);
  put(
    "tabs",
    VIEWS.map((it) => html("a", { class: "tab", href: link({ view: it.id }), "aria-current": it === view }, it.title)),
  );
  put("view", [view.build({ variant, trace, params })]);
}

for (const variant of report.variants) {
  const costs = new Map(variant.functions.map((trace) => [trace, trace.code ? cyclesOf(trace) : -1]));
  variant.functions.sort((a, b) => (costs.get(b) ?? 0) - (costs.get(a) ?? 0));
}
put("file", [html("span", { title: report.file }, report.file.split("/").at(-1))]);
search.addEventListener("input", showFunctions);
addEventListener("hashchange", show);
show();
