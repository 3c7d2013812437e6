// Helpers that build the page's elements. They only ever put text from servers into text nodes.

/** @typedef {Node | string} Child */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 */
export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** A dash is shown in place of a figure that was not measured. */
export const DASH = "–";

/** @param {number | undefined} n */
export const number = (n) => n?.toLocaleString("en-US") ?? DASH;
/** @type {(n: number, noun: string) => string} */
export const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
/** @param {string} text */
export const note = (text) => element("p", { class: "muted" }, text);
/** @param {string} text */
export const code = (text) => element("code", {}, text);
/** @param {...Child} children */
export const detail = (...children) => element("small", { class: "detail" }, ...children);
/** @type {(href: string, ...children: Child[]) => HTMLElement} */
export const link = (href, ...children) => element("a", { href }, ...children);
/** @param {...Child} children */
export const notice = (...children) => element("p", { class: "notice" }, ...children);
/** @type {(summary: string, ...children: Child[]) => HTMLElement} */
export const folded = (summary, ...children) => element("details", {}, element("summary", {}, summary), element("div", {}, ...children));

/** @param {[label: string, value: Child][]} facts */
export function factList(facts) {
  return element("dl", { class: "facts" }, ...facts.flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, value)]));
}

/**
 * Builds a table in which the first cell of each row is its heading. On a phone, a table of
 * the class "records" is shown as a list.
 * @param {string} className
 * @param {Child[]} titles
 * @param {Child[][]} rows
 */
export function table(className, titles, rows) {
  const head = element("tr", {}, ...titles.map((title) => element("th", { scope: "col" }, title)));
  const body = element("tbody", {});
  for (const [first, ...rest] of rows) {
    const cells = rest.map((cell, i) => element("td", { "data-label": head.children[i + 1].textContent ?? "" }, cell));
    body.append(element("tr", {}, element("th", { scope: "row" }, first), ...cells));
  }
  return element("div", { class: "scroll" }, element("table", { class: className }, element("thead", {}, head), body));
}

/**
 * @param {string} text
 * @returns {Promise<boolean>} Whether it worked.
 */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Browsers withhold navigator.clipboard from a page that is served over plain HTTP.
    /** @param {ClipboardEvent} event */
    const fill = (event) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    return copied;
  }
}

/** @type {(label: string, text: string) => HTMLElement} */
export function copyButton(label, text) {
  const button = element("button", { class: "copy", type: "button", "aria-live": "polite" }, label);
  button.onclick = async () => {
    button.textContent = (await copy(text)) ? "Copied" : "Could not copy";
    setTimeout(() => button.replaceChildren(label), 2000);
  };
  return button;
}

/** @type {(label: string, text: string) => HTMLElement} */
export const snippet = (label, text) => element("div", { class: "snippet" }, element("pre", {}, text), copyButton(label, text));

/** @param {HTMLElement} target */
export function moveTo(target) {
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}
