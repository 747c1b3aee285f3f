// Source, IR and assembly side by side. Pointing at a line lights up its counterparts.
import { chunked, figure, hint, html, pane, reveal, row } from "./dom.js";
import { framesOf, indicesOf, linesOf, link, report, sourceLine } from "./report.js";

/** @import {Line, Selection} from "./report.js" */
/** @typedef {{file: number, line: number, key: string, cycles: number}} Mention */

/** Longer runs of lines without code are left out. */
const LONGEST_GAP = 8;
const DEEPEST_SHADE_PERCENT = 55;

/** @param {Line} line */
export function listingRow(line) {
  return row(
    line.text.replace(/^\t/, "  ").replace("\t", " ").replace(/^ {4}/, "  "),
    /^\s/.test(line.text) ? "" : "label",
  );
}

/**
 * The lines of the source that code comes from. An inlined call counts the cycles of its body.
 * @param {Line[]} lines @param {number[]} cycles
 */
function mentionsIn(lines, cycles) {
  /** @type {Map<string, Mention>} */
  const mentions = new Map();
  lines.forEach((line, index) => {
    const frames = new Map(framesOf(line.place).map((frame) => [frame.key, frame]));
    for (const [key, frame] of frames) {
      mentions.set(key, { ...frame, cycles: (mentions.get(key)?.cycles ?? 0) + (cycles[index] ?? 0) });
    }
  });
  return [...mentions.values()].sort((a, b) => a.file - b.file || a.line - b.line);
}

/** @param {Mention[]} mentions @param {(element: HTMLElement, key: string) => void} register */
function sourceRows(mentions, register) {
  const hottest = mentions.reduce((most, mention) => Math.max(most, mention.cycles), Number.MIN_VALUE);
  /** @param {number} file @param {number} line */
  const numbered = (file, line) => {
    const element = row(sourceLine(file, line));
    element.dataset.number = String(line);
    return element;
  };
  return mentions.flatMap(({ file, line, key, cycles }, index) => {
    const [previous, next] = [mentions[index - 1], mentions[index + 1]];
    const isNear = previous?.file === file && line - previous.line <= LONGEST_GAP;
    const { name, text } = report.files[file];
    const title = text === null ? `${name} (not available)` : name;
    const rows = isNear ? [] : [row(previous?.file === file ? "    ⋯" : title, "gap")];
    // The line above an inlined body is most often its heading.
    if (!isNear && sourceLine(file, line - 1).endsWith("{")) rows.push(numbered(file, line - 1));
    const element = numbered(file, line);
    element.style.setProperty("--share", `${DEEPEST_SHADE_PERCENT * Math.sqrt(cycles / hottest)}%`);
    element.title = `${figure(cycles)} cycles in one call`;
    register(element, key);
    rows.push(element);
    const end = next?.file === file && next.line - line <= LONGEST_GAP ? next.line : 0;
    for (let between = line + 1; between < end; between++) rows.push(numbered(file, between));
    return rows;
  });
}

/** Which rows belong to which lines of the source. */
class Counterparts {
  /** @type {Map<string, HTMLElement[]>} */
  rows = new Map();
  /** @type {Map<string, HTMLElement>} */
  sourceRows = new Map();
  /** @type {Map<EventTarget | null, string[]>} */
  keys = new Map();
  /** @type {HTMLElement[]} */
  lit = [];

  /** @param {Line} line */
  add(line) {
    const element = listingRow(line);
    const keys = framesOf(line.place).map((frame) => frame.key);
    this.keys.set(element, keys);
    for (const key of keys) {
      if (!this.rows.get(key)?.push(element)) this.rows.set(key, [element]);
    }
    return element;
  }

  /** The first key is a line's own; the others are the calls that it was inlined by. @param {string[]} keys */
  light(keys) {
    for (const element of this.lit) element.classList.remove("lit");
    this.lit = [...keys.flatMap((key) => this.sourceRows.get(key) ?? []), ...(this.rows.get(keys[0]) ?? [])];
    for (const element of this.lit) element.classList.add("lit");
  }

  /** @param {Element} panes @param {Node} [except] */
  revealLit(panes, except) {
    for (const child of panes.children) {
      if (!except || !child.contains(except)) reveal(this.lit.find((element) => child.contains(element)));
    }
  }
}

/** @param {Selection} selection */
export function codeView({ trace, params }) {
  const all = linesOf(trace.ir);
  const ir = indicesOf(trace.steps[trace.steps.length - 1]).map((index) => all[index]);
  const assembly = trace.code ? linesOf(trace.code.assembly) : [];
  // Lines whose code is gone are shown too, for remarks to lead to.
  const mentions = mentionsIn([...ir, ...assembly, ...all, { text: "", place: trace.place }], trace.cycles);
  const links = new Counterparts();
  const source = sourceRows(mentions, (element, key) => {
    links.sourceRows.set(key, element);
    links.keys.set(element, [key]);
  });
  const panes = html(
    "div",
    { class: "panes code" },
    pane("Source, shaded by cycles times frequency", source.length ? chunked(source) : hint("The IR names no source.")),
    pane("Optimized IR", chunked(ir.map((line) => links.add(line)))),
    pane(
      "Assembly",
      trace.code ? chunked(assembly.map((line) => links.add(line))) : hint("No call of it is left, so it has no code."),
    ),
  );
  panes.addEventListener("mousemove", (event) => links.light(links.keys.get(event.target) ?? []));
  panes.addEventListener("click", (event) => {
    const [key] = links.keys.get(event.target) ?? [];
    if (key) history.replaceState(null, "", link({ at: key }));
    if (event.target instanceof Node) links.revealLit(panes, event.target);
  });
  const start = params.get("at");
  links.light(start ? [start] : []);
  requestAnimationFrame(() => {
    if (start) links.revealLit(panes);
    else reveal(links.sourceRows.get(framesOf(trace.place)[0]?.key));
  });
  return panes;
}
