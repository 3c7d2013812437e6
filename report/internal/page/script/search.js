// Which servers and tools a view lets through.
import { countOf, findingOf, GROUP, servers, toolOf } from "./data.js";

/** @import { Server, Tool } from "./data.js" */
/** @typedef {{tool: Tool, fingerprint: string, names: string, prose: string}} Entry A tool, with the texts that find it. */
/** @typedef {{server: Server, entries: Entry[], narrowed: boolean}} Match Narrowed says that only those tools made it match. */

/** What people type when they look for an effect. */
const effectWords = new Map([
  ["execute", "execute executes runs code commands"],
  ["destructive", "destructive deletes"],
]);

/** @type {Map<string, (server: Server) => boolean>} */
const subsets = new Map([
  ["under-declared", (s) => Boolean(countOf(s.versions[0], "under-declared"))],
  ["leads", (s) => Boolean(countOf(s.versions[0], "leads"))],
  ["unlabelled", (s) => s.group === GROUP.unlabelled],
  ["provisional", (s) => s.group === GROUP.provisional],
  ["changed", (s) => s.steps.length > 0],
  ["regressed", (s) => s.regressions > 0],
  ["corrected", ({ versions: [newest] }) => newest.findings.some((row) => findingOf(newest, row).reviewed)],
  ["failed", (s) => s.group === GROUP.notCaptured],
]);

/** @type {Map<Server, {names: string, entries: Entry[]}>} Filled as searches need it. */
const indexes = new Map();

/** @param {Server} server */
function indexOf(server) {
  const known = indexes.get(server);
  if (known) return known;
  const [newest, ...older] = server.versions;
  const entries = newest.tools.map(toolOf).map((tool) => ({
    tool,
    fingerprint: "",
    names: tool.name.toLowerCase(),
    prose: ` ${effectWords.get(tool.effect) ?? ""} ${tool.description.toLowerCase()}`,
  }));
  const index = { names: `${server.name} ${server.keywords}`.toLowerCase(), entries };
  for (const row of newest.findings) {
    const { tool, fingerprint } = findingOf(newest, row);
    (entries[tool] ?? index).names += ` ${fingerprint}`;
    if (entries[tool]) entries[tool].fingerprint ||= fingerprint;
  }
  for (const version of older) index.names += version.findings.map((row) => ` ${findingOf(version, row).fingerprint}`).join("");
  indexes.set(server, index);
  return index;
}

/**
 * A word may match the server's own names. All the others must match within one tool:
 * anywhere in its name, or at the start of a word of its description.
 * @param {Record<string, string>} view
 * @returns {Match[]}
 */
export function matching({ q = "", grade, coverage, show, effect, reach, verdict, unasked, list }) {
  const terms = q.toLowerCase().split(/\s+/).filter(Boolean);
  const effects = effect?.split(",");
  const subset = subsets.get(show);
  const filtersTools = Boolean(effect || reach || verdict || unasked);
  /** @param {Tool} tool */
  const passes = (tool) =>
    (!effect || effects.includes(tool.effect)) &&
    (!reach || tool.reach === reach) &&
    (!verdict || tool.verdict === verdict) &&
    (!unasked || tool.unasked === (unasked === "yes"));

  return servers.flatMap((server) => {
    const newest = server.versions[0];
    if (grade && (newest.grade || "Ungraded") !== grade) return [];
    if ((coverage && newest.coverage !== coverage) || (subset && !subset(server))) return [];
    if (!terms.length && !filtersTools && list !== "tools") return [{ server, entries: [], narrowed: false }];

    const index = indexOf(server);
    const rest = terms.filter((term) => !index.names.includes(term));
    const narrowed = filtersTools || rest.length > 0;
    const entries = index.entries.filter(({ tool, names, prose }) => passes(tool) && rest.every((term) => names.includes(term) || prose.includes(` ${term}`)));
    return narrowed && !entries.length ? [] : [{ server, entries, narrowed }];
  });
}
