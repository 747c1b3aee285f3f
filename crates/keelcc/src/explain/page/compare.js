// One function under several targets or levels, and the decisions in which they differ.
import { listingRow } from "./code.js";
import { chunked, figure, hint, html, pane, table } from "./dom.js";
import { cyclesOf, linesOf, placeCell, quote, remarksOf, report } from "./report.js";

/** @import {Selection} from "./report.js" */

/** @param {string} name */
function differingRows(name) {
  const all = report.variants.flatMap((variant) => remarksOf(variant, name).map((remark) => ({ variant, remark })));
  const decisions = all.filter(({ remark }) => remark.kind !== "note");
  const subjects = Map.groupBy(decisions, ({ remark }) =>
    [remark.pass, remark.place, remark.columns, remark.facts.callee].join(),
  );
  return [...subjects.values()].flatMap((found) => {
    const remarks = report.variants.map((variant) => found.findLast((it) => it.variant === variant)?.remark);
    if (remarks.every((remark) => remark?.kind === remarks[0]?.kind)) return [];
    const { place, pass } = found[0].remark;
    const cells = remarks.map((it) =>
      html("td", { class: it?.kind, title: it?.message }, it?.message.split(/: size/)[0] ?? "did not come up"),
    );
    return html("tr", {}, placeCell(place), html("td", {}, quote(place)), html("td", { class: "nowrap" }, pass), cells);
  });
}

/** @param {Selection} selection */
export function compareView({ trace: { name } }) {
  const panes = report.variants.map(({ title, functions }) => {
    const trace = functions.find((it) => it.name === name);
    if (!trace?.code) return pane(title, hint("It has no code of its own."));
    return pane(
      `${title}: ${figure(cyclesOf(trace))} cycles, size ${trace.size}`,
      chunked(linesOf(trace.code.assembly).map(listingRow)),
    );
  });
  const headings = ["Place", "Source", "Pass", ...report.variants.map((variant) => variant.title)];
  return html(
    "div",
    { style: "display: grid; grid-template-rows: fit-content(45%) minmax(0, 1fr)" },
    html(
      "div",
      { class: "prose" },
      html("h3", {}, "Decisions that differ"),
      table(headings, differingRows(name), "None."),
    ),
    html("div", { class: "panes" }, panes),
  );
}
