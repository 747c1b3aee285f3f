// The function after each pass, with its changes and its control-flow graph.
import { listingRow } from "./code.js";
import { chunked, hint, html, pane, reveal, row, svg } from "./dom.js";
import { indicesOf, linesOf, link, remarksOf, report } from "./report.js";

/** @import {Drawing, Line, Selection, Trace} from "./report.js" */

const MARGIN_PIXELS = 30;
/** The layout leaves room for larger labels than ours. */
const GRAPH_SCALE = 0.7;

/** For each line of a step, the name of its block. @param {Line[]} lines @param {number[]} indices */
function homesOf(lines, indices) {
  let block = "";
  return new Map(
    indices.map((index) => {
      if (lines[index].text.startsWith("b")) block = lines[index].text.split(/\W/, 1)[0];
      return [index, block];
    }),
  );
}

/**
 * A step's lines, those of the step before, and those that both have in the same place.
 * @param {Trace} trace @param {Line[]} lines @param {number} number
 */
function comparison(trace, lines, number) {
  const step = trace.steps[number];
  const after = indicesOf(step);
  const before = number === 0 || step.pass === "renumber" ? after : indicesOf(trace.steps[number - 1]);
  const [old, now] = [homesOf(lines, before), homesOf(lines, after)];
  const blocks = new Set(now.values());
  // A line has not moved if its whole block has joined another.
  const stays = (/** @type {number} */ index) => {
    const home = old.get(index);
    return home !== undefined && (home === now.get(index) || !blocks.has(home));
  };
  return { before, after, kept: new Set(after.filter(stays)) };
}

/** A line that went is shown after the last one before it that stayed. @param {Trace} trace @param {number} number */
function changedRows(trace, number) {
  const lines = linesOf(trace.ir);
  const { before, after, kept } = comparison(trace, lines, number);
  let anchor = -1;
  const gone = Map.groupBy(before, (index) => {
    anchor = kept.has(index) ? index : anchor;
    return kept.has(index) ? null : anchor;
  });
  /** @param {number} index @param {string} sign @param {string} kind */
  const marked = (index, sign, kind) => {
    const element = listingRow(lines[index]);
    element.prepend(sign);
    element.className += ` ${kind}`;
    return element;
  };
  const removedAfter = (/** @type {number} */ index) => (gone.get(index) ?? []).map((it) => marked(it, "−", "removed"));
  const shown = (/** @type {number} */ index) =>
    kept.has(index) ? marked(index, " ", "") : marked(index, "+", "added");
  return [...removedAfter(-1), ...after.flatMap((index) => [shown(index), ...removedAfter(index)])];
}

/** @param {Drawing} drawing @param {HTMLElement[]} headings */
function graph({ boxes, arrows }, headings) {
  const corners = boxes.flatMap(([x, y, width, height]) => [x, y, x + width, y + height]);
  const numbers = [...corners, ...arrows.flatMap(([points]) => points)];
  const [xs, ys] = [0, 1].map((axis) => numbers.filter((_, at) => at % 2 === axis));
  const [left, top] = [xs, ys].map((all) => Math.min(...all) - MARGIN_PIXELS);
  const [width, height] = [Math.max(...xs) + MARGIN_PIXELS - left, Math.max(...ys) + MARGIN_PIXELS - top];
  const head = {
    id: "head",
    viewBox: "0 0 8 8",
    refX: 8,
    refY: 4,
    markerWidth: 9,
    markerHeight: 9,
    orient: "auto-start-reverse",
  };
  const edges = arrows.map(([points, isReversed]) => {
    const rest = points.length > 8 ? `S ${points.slice(8)}` : "";
    return svg("path", {
      class: "edge",
      d: `M ${points.slice(0, 2)} C ${points.slice(2, 8)} ${rest}`,
      [isReversed ? "marker-start" : "marker-end"]: "url(#head)",
    });
  });
  const nodes = boxes.flatMap(([x, y, width, height], at) => {
    const box = svg("rect", {
      x,
      y,
      width,
      height,
      rx: 5,
      class: headings[at].classList.contains("added") ? "added" : undefined,
    });
    box.addEventListener("click", () => {
      for (const heading of headings) heading.classList.toggle("lit", heading === headings[at]);
      reveal(headings[at]);
    });
    return [
      box,
      svg(
        "text",
        { x: x + width / 2, y: y + height / 2, "font-size": 17 },
        /b\d+/.exec(headings[at].textContent ?? "")?.[0],
      ),
    ];
  });
  const marker = svg("marker", head, svg("path", { class: "head", d: "M 0 0 L 8 4 L 0 8" }));
  return svg(
    "svg",
    { class: "graph", viewBox: `${left} ${top} ${width} ${height}`, width: width * GRAPH_SCALE },
    marker,
    edges,
    nodes,
  );
}

/** @param {Selection} selection */
export function passesView({ variant, trace, params }) {
  const number = trace.steps[Number(params.get("step"))] ? Number(params.get("step")) : 0;
  const lines = linesOf(trace.ir);
  const items = trace.steps.map(({ pass }, step) => {
    const { before, after, kept } = comparison(trace, lines, step);
    const [added, removed] = [after.length - kept.size, before.length - kept.size];
    const counts = html("small", {}, added + removed > 0 && `+${added} −${removed}`);
    return html(
      "a",
      { class: "item", href: link({ step }), "aria-current": step === number },
      html("span", {}, pass),
      counts,
    );
  });
  const { pass, drawing } = trace.steps[number];
  const rows = changedRows(trace, number);
  const remarks = remarksOf(variant, trace.name).filter((it) => it.pass === pass && it.kind !== "note");
  const headings = rows.filter((element) => element.matches(".label:not(.removed)"));
  const tooLarge = "The graph is too large to draw here. --function allows a larger one, and 'keel dot' any.";
  requestAnimationFrame(() => {
    reveal(items[number]);
    reveal(rows.find((element) => element.matches(".added, .removed")));
  });
  return html(
    "div",
    { class: "panes listed" },
    pane("Passes that changed it", items),
    pane(
      number === 0 ? "As it came" : `After ${pass}`,
      chunked([...remarks.map((it) => row(`// in some run of this pass: ${it.message}`, "gap")), ...rows]),
    ),
    pane(
      "Control flow",
      drawing === null ? html("div", { class: "prose" }, hint(tooLarge)) : graph(report.drawings[drawing], headings),
    ),
  );
}
