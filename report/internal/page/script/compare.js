// Shows two servers side by side.
import { absolute, fragment } from "./address.js";
import { countOf, findServer, servers, toolOf, words } from "./data.js";
import { byId, code, copyButton, DASH, detail, element, link, note, notice, number, table } from "./dom.js";
import { gradeMark, verdictMark } from "./marks.js";
import { serversNamed } from "./names.js";

/** @import { Server, Tool, Version } from "./data.js" */
/** @import { Child } from "./dom.js" */

const MAX_SUGGESTIONS = 20;
const MAX_ALTERNATIVES = 5;
const pickers = [...byId("pair").querySelectorAll("input")];

/** @param {Server[]} pair */
function figureTable(pair) {
  /** @type {(label: Child, value: (version: Version) => Child) => Child[]} */
  const row = (label, value) => [label, ...pair.map((server) => value(server.versions[0]))];
  /** @type {(label: Child, name: string) => Child[]} */
  const count = (label, name) => row(label, (v) => number(countOf(v, name)));
  /** @type {(label: string, test: (tool: Tool) => boolean) => Child[]} */
  const tally = (label, test) => row(label, (v) => (v.counts.length ? number(v.tools.map(toolOf).filter(test).length) : DASH));
  /** @param {Tool} tool */
  const harmful = (tool) => tool.effect === "destructive" || tool.effect === "execute";
  return table(
    "",
    ["Figure", ...pair.map((server) => link(fragment({ server: server.id }), server.name))],
    [
      ["Published by", ...pair.map((server) => server.vendor || "unknown")],
      row("Version", (v) => v.version || DASH),
      row("Grade", (v) => element("span", {}, v.grade ? gradeMark(v) : "", detail([v.standing, ...v.caveats].join(" ")))),
      count("Open questions", "leads"),
      row("False hints per hundred tools", (v) => v.perHundred),
      row("Hints given", (v) => v.coverage),
      count("Tools", "tools"),
      ...words.verdicts.map(({ key, meaning }) => count(element("span", {}, verdictMark(key), detail(meaning)), key)),
      count("Claim to be read-only", "unasked"),
      tally("Delete or run code", harmful),
      tally("Delete or run code, yet claim to be read-only", (tool) => harmful(tool) && tool.unasked),
      tally("Reach the open internet", (tool) => tool.reach === "open"),
    ],
  );
}

/** @param {Server[]} pair */
function sharedToolTable(pair) {
  const sides = pair.map((server) => new Map(server.versions[0].tools.map(toolOf).map((tool) => [tool.name, tool])));
  /** @param {string} name */
  const shared = (name) => Number(sides.every((side) => side.has(name)));
  const names = [...new Set(sides.flatMap((side) => [...side.keys()]))].sort().sort((a, b) => shared(b) - shared(a));
  /** @param {Tool | undefined} tool */
  const cell = (tool) =>
    tool ? element("span", {}, verdictMark(tool.verdict), detail(`Its hints say: ${tool.claimed}. It appears to ${tool.derived}.`)) : DASH;
  return table(
    "",
    ["Tool", ...pair.map((server) => server.name)],
    names.map((name) => [code(name), ...sides.map((side) => cell(side.get(name)))]),
  );
}

/** @param {(Server | undefined)[]} pair */
const comparisonAddress = ([first, second]) => `#${new URLSearchParams({ compare: first?.id ?? "", with: second?.id ?? "" })}`;

/**
 * Says that a typed name fits no server, or offers the other servers that it fits.
 * @param {number} side 0 or 1.
 * @param {Server[][]} matches For each side, the servers that its name fits.
 * @returns {Child}
 */
function choiceNote(side, matches) {
  const typed = pickers[side].value.trim();
  const [best, ...others] = matches[side];
  if (!best) return typed && notice(`No server has a name like “${typed}”.`);
  if (!others.length || best.name === typed) return "";
  const alternatives = others.slice(0, MAX_ALTERNATIVES).flatMap((server, i) => {
    const address = comparisonAddress(matches.map(([first], each) => (each === side ? server : first)));
    return [i ? ", " : "", link(address, server.name), server.vendor && ` (by ${server.vendor})`];
  });
  const rest = others.length > MAX_ALTERNATIVES ? ` and ${number(others.length - MAX_ALTERNATIVES)} more` : "";
  return notice(`“${typed}” is taken to mean ${best.name}. It also fits `, ...alternatives, `${rest}.`);
}

/** Compares the servers whose names are in the two boxes, and returns the address of that comparison. */
function showSides() {
  const matches = pickers.map((picker) => serversNamed(picker.value));
  const pair = matches.flatMap((found) => found.slice(0, 1));
  const address = comparisonAddress(matches.map(([best]) => best));
  const comparison =
    pair.length < 2
      ? [note("Type the names of two servers.")]
      : [
          element("p", {}, copyButton("Copy link", absolute(address))),
          figureTable(pair),
          element("h3", {}, "Tools, the shared ones first"),
          sharedToolTable(pair),
        ];
  byId("sides").replaceChildren(choiceNote(0, matches), choiceNote(1, matches), ...comparison);
  return address;
}

/** @param {Record<string, string>} state */
export function showComparison(state) {
  for (const picker of pickers) picker.value = findServer(state[picker.name])?.name ?? state[picker.name] ?? "";
  showSides();
}

for (const picker of pickers) {
  // Only a few names are suggested, since a list of every server would be slow to build and no help to read.
  picker.onfocus = picker.oninput = () => {
    const suggested = (picker.value ? serversNamed(picker.value) : servers).slice(0, MAX_SUGGESTIONS);
    byId("names").replaceChildren(...suggested.map((server) => element("option", { value: server.name }, server.vendor)));
  };
}
byId("pair").oninput = () => history.replaceState(null, "", showSides());
