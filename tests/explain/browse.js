// Clicks through the page for sample.c in Chromium: `node browse.js PAGE`. The suite writes that page.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
const address = pathToFileURL(process.argv[2]).href;

/** @type {string[]} */
const faults = [];
page.on("console", (message) => faults.push(message.text()));
page.on("pageerror", (error) => faults.push(String(error)));
page.on("request", (request) => request.url() === address || faults.push(`it asks for ${request.url()}`));

/** @param {string} selector */
const texts = (selector) => page.locator(selector).allTextContents();

/** Clicks a link, and waits for the view that it leads to. @param {string} selector @param {string | RegExp} hasText */
async function follow(selector, hasText) {
  await page.locator(selector, { hasText }).first().click();
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

/** @param {number} pane */
const lit = async (pane) => (await texts(`.pane:nth-child(${pane}) .lit`)).join("\n");

async function functionsAreSortedAndSearchable() {
  assert.deepEqual((await texts("#functions span")).slice(0, 2), ["total", "scale"]);
  await page.fill("#search", "SQU");
  assert.deepEqual(await texts("#functions .item"), ["squareinlined"]);
  await page.fill("#search", "");
}

async function usersTextStaysText() {
  assert.equal(await page.textContent("#file"), "<b>é&amp;.c");
  assert.equal(await page.locator(".row", { hasText: "</script><img src=x onerror=alert(1)> <!--" }).count(), 1);
  assert.equal(await page.locator("img, b").count(), 0);
}

async function linesLightTheirCounterparts() {
  await page.locator(".row", { hasText: "sum += norm(&p);" }).hover();
  assert.match(await lit(2), /mul i64/);
  assert.match(await lit(3), /imul/);
  assert.doesNotMatch(await lit(3), /call/);
  await page.locator(".pane:nth-child(3) .row", { hasText: "imul" }).first().hover();
  assert.match(await lit(1), /return x \* x;\n.*return square.*\n.*sum \+= norm/);
  const shade = async (/** @type {string} */ hasText) =>
    Number.parseFloat(await page.locator(".row", { hasText }).evaluate((it) => it.style.getPropertyValue("--share")));
  assert.ok((await shade("sum += norm")) > (await shade("keep(&seen)")));
  assert.equal(await shade("wasted += i"), 0);
}

async function inliningIsATree() {
  await follow("#tabs a", "Inlining");
  assert.deepEqual(await texts("table:first-of-type td:first-child"), ["norm", "└ square", "└ square", "scale"]);
  assert.deepEqual(await texts("td.missed"), ["refused: it is marked noinline"]);
  assert.match((await texts("table:first-of-type td:nth-child(4)"))[0], /^\(\d.* \+ 0 \+ [1-9].*\) × .* = /);
  assert.match((await texts("table:last-of-type tr"))[1], /keep\(&seen\);.*passed to a function/);
  await follow("table:last-of-type a", ":25");
  assert.match(await lit(1), /keep\(&seen\)/);
}

async function deadCodeIsExplained() {
  await follow("#tabs a", "Dead code");
  const [went, stayed, nodes] = await texts("table");
  assert.match(went, /i < 1000.*removed a loop/);
  assert.match(stayed, /i < count.*is live: it (controls|selects).*has an effect/);
  assert.match(nodes, /wasted \+= i;/);
}

async function schedulesShowStalls() {
  await follow("#heading a", "aarch64 -O2");
  await follow("#tabs a", "Schedule");
  const [before, after] = (await texts("h3")).map((title) => Number(/(\d+) cycles/.exec(title)?.[1]));
  assert.ok(0 < after && after <= before, `${before} cycles became ${after}`);
  const [old, scheduled] = await texts(".chart");
  assert.notEqual(old, scheduled);
  assert.ok((await page.locator(".lane.critical").count()) > 2);
  assert.ok(await page.locator(".lane.stall").evaluateAll((lanes) => lanes.some((lane) => lane.clientWidth > 0)));
  await page.locator("#view .item").last().click();
  await page.locator("#view .item:last-child[aria-current]").waitFor();
}

async function passesMarkTheirChanges() {
  await follow("#tabs a", "Passes");
  await follow("#view .item", /^inline/);
  assert.match((await texts(".row.removed")).join(), /call @norm/);
  assert.match((await texts(".row.added")).join(), /mul i64/);
  assert.equal(await page.locator(".graph rect").count(), await page.locator(".label:not(.removed)").count());
  await page.locator(".graph rect").last().click();
  assert.deepEqual(await texts(".lit"), (await texts(".label:not(.removed)")).slice(-1));
  await follow("#view .item", /^place-nodes|^hoist-invariants/);
  assert.notDeepEqual(await texts(".row.added"), []);
  await follow("#view .item", /^inline/);
  await page.reload();
  assert.match((await texts("#view .item[aria-current]"))[0], /^inline/);
}

async function variantsAreCompared() {
  await follow("#tabs a", "Compare");
  assert.equal(await page.locator(".pane").count(), 4);
  assert.match((await texts("tr")).join("\n"), /rotate-loopsmoved a loop's test.*did not come up/);
}

async function everyViewOfEveryFunctionOpens() {
  for (const name of await texts("#functions span")) {
    await follow("#functions a", name);
    for (const title of await texts("#tabs a")) {
      await follow("#tabs a", title);
      assert.equal(await page.title(), `${name}: ${title}`);
    }
  }
  await page.goto(`${address}#function=nothing&view=passes&step=999&variant=none`);
  await page.locator("#view .item[aria-current]", { hasText: "input" }).waitFor();
}

try {
  await page.goto(address);
  await functionsAreSortedAndSearchable();
  await usersTextStaysText();
  await linesLightTheirCounterparts();
  await inliningIsATree();
  await deadCodeIsExplained();
  await schedulesShowStalls();
  await passesMarkTheirChanges();
  await variantsAreCompared();
  await everyViewOfEveryFunctionOpens();
} finally {
  await browser.close();
  assert.deepEqual(faults, []);
}
