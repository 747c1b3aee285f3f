// A region's instructions, cycle by cycle, before and after scheduling.
import { figure, hint, html, key, pane } from "./dom.js";
import { framesOf, linesOf, link, placeCell, placeName } from "./report.js";

/** @import {Issue, Schedule, Selection} from "./report.js" */

const CHART_PIXELS = 380;
const WIDEST_CYCLE_PIXELS = 16;
const CLOSEST_RULES_PIXELS = 10;

/** The cycle by which all results have arrived. @param {Schedule} schedule @param {Issue[]} order */
function lengthOf(schedule, order) {
  return order.reduce((end, [index, cycle]) => Math.max(end, cycle + schedule.timings[index][0]), 0);
}

/** For each issue, the cycles before it in which nothing started. @param {Schedule} schedule @param {Issue[]} order */
function stallsOf(schedule, order) {
  let clock = -1;
  return order.map(([index, cycle]) => {
    if (schedule.timings[index][0] === 0) return 0;
    const stall = Math.max(0, cycle - clock - 1);
    clock = Math.max(clock, cycle);
    return stall;
  });
}

/** @param {Schedule} schedule @param {Issue[]} order @param {number} scale */
function chart(schedule, order, scale) {
  const [lines, stalls] = [linesOf(schedule.instructions), stallsOf(schedule, order)];
  /** @param {string} kind @param {number} cycles */
  const lane = (kind, cycles) => html("span", { class: `lane ${kind}`, style: `width: ${cycles * scale}px` });
  const rows = order.map(([index, cycle, live], at) => {
    const [latency, isCritical, isSpill] = schedule.timings[index];
    const isShort = live.some((count, kind) => count > schedule.registers[kind]);
    const lanes = [
      lane("", cycle - stalls[at]),
      lane("stall", stalls[at]),
      lane(isCritical ? "critical" : "call", latency),
    ];
    return html(
      "tr",
      {},
      html("td", { class: "number" }, String(cycle)),
      html(
        "td",
        {},
        html("div", { class: "lanes", style: `--cycle: ${scale * Math.ceil(CLOSEST_RULES_PIXELS / scale)}px` }, lanes),
      ),
      html(
        "td",
        { class: isShort || isSpill ? "missed" : undefined },
        schedule.isAllocated ? isSpill && "spill" : live.join(" + "),
      ),
      html("td", {}, lines[index].text),
      placeCell(lines[index].place),
    );
  });
  const headings = ["Cycle", "", schedule.isAllocated ? "" : "Live", "Instruction", "Source"];
  return html(
    "table",
    { class: "chart" },
    html(
      "tr",
      {},
      headings.map((text) => html("th", {}, text)),
    ),
    rows,
  );
}

/** @param {Schedule} schedule */
function charts(schedule) {
  const lengths = schedule.orders.map((order) => lengthOf(schedule, order));
  const scale = Math.min(WIDEST_CYCLE_PIXELS, CHART_PIXELS / Math.max(...lengths, 1));
  const isKept = schedule.orders[1].every(([index], at) => index === at);
  const titles = isKept ? ["The order was kept"] : ["Before scheduling", "After scheduling"];
  const [integers, floats] = schedule.registers;
  return [
    hint(
      "On the target's machine model, in order:",
      key("call", "latency"),
      key("critical", "critical path"),
      key("stall", "stall"),
    ),
    !schedule.isAllocated &&
      hint(`Live counts the integers + floats that this region uses, for ${integers} + ${floats} registers.`),
    isKept
      ? hint("For a processor that reorders instructions by itself, only long, hot regions are scheduled.")
      : html("p", {}, `Scheduling took it from ${lengths[0]} cycles to ${lengths[1]}.`),
    ...titles.flatMap((title, at) => {
      const stalls = stallsOf(schedule, schedule.orders[at]).reduce((sum, stall) => sum + stall, 0);
      return [
        html("h3", {}, `${title}: ${lengths[at]} cycles, ${stalls} of them stalls`),
        chart(schedule, schedule.orders[at], scale),
      ];
    }),
  ];
}

/** @param {Selection} selection */
export function scheduleView({ trace, params }) {
  if (!trace.code?.schedules.length)
    return html("div", { class: "prose" }, hint("It has no stretch of code long enough to schedule."));
  const { schedules, spills } = trace.code;
  const chosen = schedules[Number(params.get("region"))] ?? schedules[0];
  const items = schedules.flatMap((schedule, region) => {
    const [frame] = schedule.instructions.places.flatMap(framesOf);
    const name = html("span", {}, frame ? placeName(frame) : `block ${schedule.block}`);
    const size = html("small", {}, `${schedule.timings.length} × ${figure(schedule.frequency)}`);
    const isFirst = schedule.isAllocated !== schedules[region - 1]?.isAllocated;
    return [
      isFirst && html("div", { class: "title" }, schedule.isAllocated ? "After allocation" : "Before allocation"),
      html("a", { class: "item", href: link({ region }), "aria-current": schedule === chosen }, name, size),
    ];
  });
  const [stores, loads] = spills.map(([count, runs]) => `${count} (${figure(runs)} run in one call)`);
  return html(
    "div",
    { class: "panes listed" },
    pane("Hot regions: size × runs", items),
    pane(`The function's spills: ${stores}. Its reloads: ${loads}.`, html("div", { class: "prose" }, charts(chosen))),
  );
}
