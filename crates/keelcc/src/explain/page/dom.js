// Builds elements. A string is always a text node, so nothing of the user's is ever read as markup.

/** @typedef {Node | string | false | null | undefined} Child */

/** Rows are laid out only when they come into view, so many at a time. */
const CHUNK_ROWS = 100;
const ROW_PIXELS = 18;

/**
 * @template {Element} E
 * @param {E} element
 * @param {Record<string, string | number | boolean | undefined>} attributes
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number | boolean | undefined>} attributes
 * @param {(Child | Child[])[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Record<string, string | number | boolean | undefined>} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} text @param {string} [kind] */
export function row(text, kind = "") {
  const element = document.createElement("div");
  element.className = `row ${kind}`;
  element.textContent = text;
  return element;
}

/** @param {HTMLElement[]} rows */
export function chunked(rows) {
  const chunks = [];
  for (let start = 0; start < rows.length; start += CHUNK_ROWS) {
    const part = rows.slice(start, start + CHUNK_ROWS);
    chunks.push(html("div", { class: "chunk", style: `height: ${part.length * ROW_PIXELS}px` }, part));
  }
  return chunks;
}

/** @param {string} title @param {Child | Child[]} content */
export function pane(title, content) {
  return html(
    "section",
    { class: "pane" },
    html("div", { class: "title", title }, title),
    html("div", { class: "scroll" }, content),
  );
}

/** Scrolls a pane to one of its rows, unless that is in view. @param {HTMLElement | undefined} element */
export function reveal(element) {
  const scroller = element?.closest(".scroll");
  if (!element || !scroller) return;
  const top = element.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
  if (top < 0 || top > scroller.clientHeight - ROW_PIXELS) scroller.scrollTop += top - scroller.clientHeight / 3;
}

/** @param {Child[]} headings @param {HTMLElement[]} rows @param {string} otherwise */
export function table(headings, rows, otherwise) {
  if (rows.length === 0) return hint(otherwise);
  return html(
    "table",
    {},
    html(
      "tr",
      {},
      headings.map((text) => html("th", {}, text)),
    ),
    rows,
  );
}

/** @param {(Child | Child[])[]} children */
export function hint(...children) {
  return html("p", { class: "hint" }, ...children);
}

/** A colour's entry in a legend. @param {string} kind @param {string} text */
export function key(kind, text) {
  return [html("span", { class: `key ${kind}` }), text];
}

const FIGURES = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} number */
export function figure(number) {
  return FIGURES.format(number);
}
