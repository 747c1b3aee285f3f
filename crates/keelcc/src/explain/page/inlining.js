// The tree of a function's calls, with the arithmetic behind each decision; and the other remarks.
import { figure, hint, html, key, table } from "./dom.js";
import { framesOf, link, placeCell, remarkRow, remarksOf } from "./report.js";

/** @import {Remark, Selection, Variant} from "./report.js" */
/** @typedef {{remark: Remark, path: string[]}} Call */

/** A tree of small helpers can double at each level. */
const MOST_CALLS = 3000;
const PARTS = [
  ["call", "call_cycles"],
  ["constants", "constant_cycles"],
  ["locals", "local_cycles"],
];

/**
 * A function's calls, each with the path of calls that leads to it. A callee was optimized first, so
 * what it inlined is in its own remarks; what it refused, its caller has weighed again.
 * @param {Variant} variant @param {string} name @param {string[]} above @param {Call[]} calls
 */
function collectCalls(variant, name, above, calls) {
  for (const remark of remarksOf(variant, name)) {
    const isTaken = remark.kind === "optimized";
    if (!remark.facts.callee || calls.length >= MOST_CALLS || (above.length > 0 && !isTaken)) continue;
    const own = framesOf(remark.place).map((frame, at) =>
      [frame.file, frame.line, remark.columns[at]].map((n) => String(n).padStart(8)).join(),
    );
    const path = [...above, ...(own.length ? own.reverse() : [String(calls.length).padStart(8)])];
    calls.push({ remark, path });
    if (isTaken) collectCalls(variant, String(remark.facts.callee), path, calls);
  }
  return calls;
}

/** @param {Remark} remark */
function benefitCell({ facts }) {
  if (facts.benefit === undefined) return html("td");
  const cycles = PARTS.map(([, fact]) => Number(facts[fact]));
  const bar = PARTS.map(([kind], at) => html("span", { class: kind, style: `flex: ${cycles[at]}` }));
  const sum = `(${cycles.map(figure).join(" + ")}) × ${figure(Number(facts.frequency))} = ${figure(Number(facts.benefit))}`;
  return html("td", { class: "nowrap" }, sum, html("div", { class: "bar" }, bar));
}

/** @param {Variant} variant @param {Call} call */
function callRow(variant, { remark, path }) {
  const { callee, size, growth, benefit, reason } = remark.facts;
  const isListed = variant.functions.some((trace) => trace.name === callee);
  const name = isListed ? html("a", { href: link({ function: String(callee) }) }, String(callee)) : String(callee);
  const taken = growth === undefined ? "inlined, as it always is" : "inlined";
  return html(
    "tr",
    { title: remark.message },
    html(
      "td",
      { class: "nowrap", style: `padding-left: ${1.2 * (path.length - 1)}rem` },
      path.length > 1 && "└ ",
      name,
    ),
    placeCell(remark.place),
    html("td", { class: remark.kind }, reason ? `refused: ${reason}` : taken),
    benefitCell(remark),
    html("td", {}, size !== undefined && String(size)),
    html("td", {}, growth !== undefined && String(growth)),
    html("td", {}, growth !== undefined && (growth === 0 ? "free" : figure(Number(benefit) / Number(growth)))),
  );
}

/** @param {Selection} selection */
export function inliningView({ variant, trace }) {
  const calls = collectCalls(variant, trace.name, [], []);
  const order = (/** @type {Call} */ call) => call.path.join("/");
  calls.sort((a, b) => Number(order(a) > order(b)) - Number(order(a) < order(b)));
  const locals = remarksOf(variant, trace.name).filter((it) => it.pass === "scalarize" && it.kind === "missed");
  return html(
    "div",
    { class: "prose" },
    html("h3", {}, "Calls"),
    hint(
      "The benefit is the cycles that inlining saves, times the call's frequency:",
      key("call", "call overhead"),
      key("constants", "constant arguments"),
      key("locals", "local addresses"),
    ),
    table(
      ["Callee", "Call", "Decision", "Benefit", "Size", "Growth", "Benefit ÷ growth"],
      calls.map((call) => callRow(variant, call)),
      "No call of a function of this file was weighed.",
    ),
    calls.length >= MOST_CALLS && hint(`Only the first ${MOST_CALLS} calls are shown.`),
    html("h3", {}, "Locals that stayed in memory"),
    table(["Escaping use", "Source", "Why"], locals.map(remarkRow), "None."),
  );
}
