// The data that `keel explain` has put in the page, and links to its views.
import { html } from "./dom.js";

/**
 * A place is an index into `report.places`.
 * @typedef {{text: string, places: number[]}} Listing
 * @typedef {{text: string, place: number}} Line
 * @typedef {{pass: string, runs: number[], drawing: number | null}} Step
 * @typedef {[instruction: number, cycle: number, live: number[]]} Issue
 * @typedef {[latency: number, isCritical: boolean, isSpill: boolean]} Timing
 * @typedef {{block: number, frequency: number, isAllocated: boolean, registers: number[],
 *   instructions: Listing, timings: Timing[], orders: Issue[][]}} Schedule
 * @typedef {{assembly: Listing, schedules: Schedule[], spills: [count: number, runs: number][]}} Code
 * @typedef {{name: string, place: number, size: number, ir: Listing, steps: Step[], cycles: number[],
 *   code: Code | null}} Trace
 * @typedef {{function: string, kind: string, pass: string, place: number, columns: number[],
 *   message: string, facts: Record<string, string | number | undefined>}} Remark
 * @typedef {{title: string, functions: Trace[], remarks: Remark[]}} Variant
 * @typedef {{boxes: number[][], arrows: [points: number[], isReversed: boolean][]}} Drawing
 * @typedef {{file: string, files: {name: string, text: string | null}[], places: number[][],
 *   drawings: Drawing[], variants: Variant[]}} Report
 * @typedef {{variant: Variant, trace: Trace, params: URLSearchParams}} Selection
 */

/** @type {Report} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @param {Listing} listing @returns {Line[]} */
export function linesOf(listing) {
  const texts = listing.text.split("\n");
  return listing.places.map((place, index) => ({ text: texts[index], place }));
}

/** The indices of a step's lines. @param {Step} step */
export function indicesOf(step) {
  const indices = [];
  for (let at = 0; at < step.runs.length; at += 2) {
    for (let offset = 0; offset < step.runs[at + 1]; offset++) indices.push(step.runs[at] + offset);
  }
  return indices;
}

/** A place's file and line, and those of its inlined calls. @param {number} place */
export function framesOf(place) {
  const numbers = report.places[place];
  return numbers.flatMap((file, at) =>
    at % 2 ? [] : [{ file, line: numbers[at + 1], key: `${file}:${numbers[at + 1]}` }],
  );
}

/** @type {string[][]} */
const sources = [];

/** @param {number} file @param {number} line */
export function sourceLine(file, line) {
  sources[file] ??= (report.files[file].text ?? "").replace(/^\uFEFF/, "").split(/\r\n|\r|\n/);
  return sources[file][line - 1] ?? "";
}

/** @param {Trace} trace */
export function cyclesOf(trace) {
  return trace.cycles.reduce((sum, cycles) => sum + cycles, 0);
}

/** @type {Map<Variant, Map<string, Remark[]>>} */
const remarksByFunction = new Map();

/** @param {Variant} variant @param {string} name */
export function remarksOf(variant, name) {
  if (!remarksByFunction.has(variant))
    remarksByFunction.set(
      variant,
      Map.groupBy(variant.remarks, (it) => it.function),
    );
  return remarksByFunction.get(variant)?.get(name) ?? [];
}

/** The address of this function and view, with changes. @param {Record<string, string | number>} changes */
export function link(changes) {
  const params = new URLSearchParams(location.hash.slice(1));
  for (const name of ["at", "step", "region"]) params.delete(name);
  for (const [name, value] of Object.entries(changes)) params.set(name, String(value));
  return `#${params}`;
}

/** @param {{file: number, line: number}} frame */
export function placeName({ file, line }) {
  return `${report.files[file].name.split("/").at(-1)}:${line}`;
}

/** A cell that names a place, and leads to it in the code. @param {number} place */
export function placeCell(place) {
  const [frame] = framesOf(place);
  if (!frame) return html("td");
  const name = report.files[frame.file].name;
  const anchor = html("a", { href: link({ view: "code", at: frame.key }), title: name }, placeName(frame));
  return html("td", { class: "nowrap" }, anchor);
}

/** @param {number} place */
export function quote(place) {
  const [frame] = framesOf(place);
  return html("code", {}, frame && sourceLine(frame.file, frame.line).trim());
}

/** @param {Remark} remark */
export function remarkRow(remark) {
  return html("tr", {}, placeCell(remark.place), html("td", {}, quote(remark.place)), html("td", {}, remark.message));
}
