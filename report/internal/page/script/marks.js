// Builds the small marks that several views share: a grade, a verdict and a vendor.
import { falseHintsOf, words } from "./data.js";
import { detail, element, plural } from "./dom.js";

/** @import { Server, Version } from "./data.js" */

/**
 * A grade with a false hint has the colour of an F and an exclamation mark, so that it never looks like approval.
 * @param {Version} version
 */
export function gradeMark(version) {
  const falseHints = falseHintsOf(version);
  if (!falseHints) return element("span", { class: "grade", "data-tone": version.grade }, version.grade);
  const label = `${version.grade} with ${plural(falseHints, "false hint")}`;
  return element("span", { class: "grade warned", "data-tone": "F", role: "img", "aria-label": label, title: label }, version.grade);
}

/** @type {(verdict: string, prefix?: string) => HTMLElement} */
export const verdictMark = (verdict, prefix = "") =>
  element("span", { class: "verdict", "data-tone": verdict }, prefix, words.verdicts.find(({ key }) => key === verdict)?.label ?? verdict);

/** @param {Server} server */
export const vendorLine = (server) => detail(server.vendor ? `by ${server.vendor}` : "vendor unknown");
