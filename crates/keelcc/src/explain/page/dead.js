// What dead-code removal took away, and what keeps each remaining branch alive.
import { html, table } from "./dom.js";
import { indicesOf, linesOf, link, placeCell, quote, remarkRow, remarksOf } from "./report.js";

/** @import {Selection, Trace} from "./report.js" */

/** What a line is about, which outlasts changes to its operands. @param {string} text */
function subjectOf(text) {
  return /^\s+%\w+/.exec(text)?.[0] ?? text;
}

/** The nodes that each run of dead-code removal took, by their place. @param {Trace} trace */
function removedRows(trace) {
  const lines = linesOf(trace.ir);
  return trace.steps.flatMap((step, number) => {
    if (!["dead-code", "dead-nodes", "unread-stores"].includes(step.pass)) return [];
    const kept = new Set(indicesOf(step).map((index) => subjectOf(lines[index].text)));
    const before = indicesOf(trace.steps[number - 1]).map((index) => lines[index]);
    const gone = before.filter(({ text }) => /^\s+(?!jump|branch|switch)\S/.test(text) && !kept.has(subjectOf(text)));
    return [...Map.groupBy(gone, (line) => line.place)].map(([place, nodes]) =>
      html(
        "tr",
        {},
        placeCell(place),
        html("td", {}, quote(place)),
        html(
          "td",
          {},
          nodes.map((node) => html("div", {}, html("code", {}, node.text))),
        ),
        html("td", { class: "nowrap" }, html("a", { href: link({ view: "passes", step: number }) }, step.pass)),
      ),
    );
  });
}

/** @param {Selection} selection */
export function deadCodeView({ variant, trace }) {
  const remarks = remarksOf(variant, trace.name).filter((remark) => remark.pass === "dead-code");
  const rowsOf = (/** @type {string} */ kind) => remarks.filter((remark) => remark.kind === kind).map(remarkRow);
  return html(
    "div",
    { class: "prose" },
    html("h3", {}, "Branches and loops that went"),
    table(["Place", "Source", "What"], rowsOf("optimized"), "None."),
    html("h3", {}, "Branches that stayed"),
    table(
      ["Place", "Source", "The chain that keeps it alive"],
      rowsOf("note"),
      "There are none, or this level does not ask.",
    ),
    html("h3", {}, "Nodes that went"),
    table(["Place", "Source", "IR", "Pass"], removedRows(trace), "None."),
  );
}
