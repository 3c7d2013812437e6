// Two servers side by side.
import { absolute, fragment } from "./address.js";
import { countOf, findServer, servers, toolOf, words } from "./data.js";
import { byId, code, copyButton, DASH, detail, element, gradeMark, link, note, number, table, verdictMark } from "./dom.js";

/** @import { Server, Tool, Version } from "./data.js" */
/** @import { Child } from "./dom.js" */

const MOST_SUGGESTED = 20;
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
      row("Version", (v) => v.version || DASH),
      row("Grade", (v) => element("span", {}, v.grade ? gradeMark(v.grade) : "", detail([v.standing, ...v.caveats].join(" ")))),
      count("Open leads", "leads"),
      row("False hints per hundred tools", (v) => v.perHundred),
      row("Hint coverage", (v) => v.coverage),
      count("Tools", "tools"),
      ...words.verdicts.map(([verdict, meaning]) => count(element("span", {}, verdictMark(verdict), detail(meaning)), verdict)),
      count("Would run unasked", "unasked"),
      tally("Delete or run code", harmful),
      tally("Delete or run code, unasked", (tool) => harmful(tool) && tool.unasked),
      tally("Reach the open world", (tool) => tool.reach === "open"),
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
  const cell = (tool) => (tool ? element("span", {}, verdictMark(tool.verdict), detail(`${tool.effect}; claims ${tool.claimed}`)) : DASH);
  return table(
    "",
    ["Tool", ...pair.map((server) => server.name)],
    names.map((name) => [code(name), ...sides.map((side) => cell(side.get(name)))]),
  );
}

/** @param {(Server | undefined)[]} chosen */
function showSides(chosen) {
  const pair = chosen.filter((server) => server !== undefined);
  if (pair.length < 2) {
    byId("sides").replaceChildren(note("Type the names of two servers."));
    return;
  }
  byId("sides").replaceChildren(
    element("p", {}, copyButton("Copy link", absolute(location.hash))),
    figureTable(pair),
    element("h3", {}, "Tools, the shared ones first"),
    sharedToolTable(pair),
  );
}

/** @param {Record<string, string>} state */
export function showComparison(state) {
  const chosen = pickers.map((picker) => findServer(state[picker.name]));
  for (const [i, picker] of pickers.entries()) picker.value = chosen[i]?.name ?? "";
  showSides(chosen);
}

for (const picker of pickers) {
  // A list of every server would be slow to build and no help to read.
  picker.onfocus = picker.oninput = () => {
    const typed = picker.value.toLowerCase();
    const suggested = servers.filter((server) => server.name.toLowerCase().includes(typed)).slice(0, MOST_SUGGESTED);
    byId("names").replaceChildren(...suggested.map((server) => element("option", { value: server.name })));
  };
}
byId("pair").oninput = () => {
  const chosen = pickers.map((picker) => servers.find((server) => server.name === picker.value.trim()));
  history.replaceState(null, "", `#${new URLSearchParams({ compare: chosen[0]?.id ?? "", with: chosen[1]?.id ?? "" })}`);
  showSides(chosen);
};
