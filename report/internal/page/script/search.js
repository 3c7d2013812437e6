// Finds the servers and tools that match a search and its filters.
import { countOf, falseHintsOf, findingOf, GROUP, KIND, servers, toolOf } from "./data.js";

/** @import { Server, Tool } from "./data.js" */
/**
 * @typedef {object} Entry An entry is a tool with what searches and filters need to know of it.
 * @property {Tool} tool
 * @property {string} fingerprint That of its first finding, or empty.
 * @property {string} names Its name and its fingerprints, in lower case.
 * @property {string} prose Its description and words for its effect, in lower case.
 * @property {boolean} proved It has a false hint that a test call proved.
 * @property {boolean} confirmed It has a false hint that the publisher confirmed.
 */
/** @typedef {{server: Server, entries: Entry[], narrowed: boolean}} Match If narrowed is set, the server matches only because of these tools. */

/** These are the words that people type when they look for an effect. */
const effectWords = new Map([
  ["execute", "execute executes runs code commands"],
  ["destructive", "destructive deletes"],
]);

/** @type {Map<string, (server: Server) => boolean>} */
const subsets = new Map([
  ["under-declared", (s) => falseHintsOf(s.versions[0]) > 0],
  ["leads", (s) => Boolean(countOf(s.versions[0], "leads"))],
  ["unlabelled", (s) => s.group === GROUP.unlabelled],
  ["provisional", (s) => s.group === GROUP.provisional],
  ["changed", (s) => s.steps.length > 0],
  ["regressed", (s) => s.regressions > 0],
  ["corrected", ({ versions: [newest] }) => newest.findings.some((row) => findingOf(newest, row).reviewed)],
  ["failed", (s) => s.group === GROUP.notCaptured],
]);

/** @type {Map<Server, {names: string, entries: Entry[]}>} A server is added when a search first needs it. */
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
    proved: false,
    confirmed: false,
  }));
  // A vendor's host is left out, or a search for "github" would find nearly every server.
  const index = { names: `${server.name} ${server.keywords} ${server.vendor.replace(/^[^/]*\//, "")}`.toLowerCase(), entries };
  for (const row of newest.findings) {
    const { kind, tool, fingerprint, proved, reviewed } = findingOf(newest, row);
    const entry = entries[tool];
    (entry ?? index).names += ` ${fingerprint}`;
    if (!entry) continue;
    entry.fingerprint ||= fingerprint;
    entry.proved ||= kind === KIND.serious && proved;
    entry.confirmed ||= kind === KIND.serious && reviewed;
  }
  for (const version of older) index.names += version.findings.map((row) => ` ${findingOf(version, row).fingerprint}`).join("");
  indexes.set(server, index);
  return index;
}

/**
 * Each word of the search may match the server's own names. The words that do not must all match
 * within one tool: anywhere in its name, or at the start of a word of its description.
 * @param {Record<string, string>} view
 * @returns {Match[]}
 */
export function matching({ q = "", grade, coverage, show, effect, reach, verdict, unasked, evidence, list }) {
  const terms = q.toLowerCase().split(/\s+/).filter(Boolean);
  const effects = effect?.split(",");
  const subset = subsets.get(show);
  /** @type {((entry: Entry) => boolean)[]} */
  const toolTests = [];
  if (effect) toolTests.push(({ tool }) => effects.includes(tool.effect));
  if (reach) toolTests.push(({ tool }) => tool.reach === reach);
  if (verdict) toolTests.push(({ tool }) => tool.verdict === verdict);
  if (unasked) toolTests.push(({ tool }) => tool.unasked === (unasked === "yes"));
  if (evidence) toolTests.push((entry) => (evidence === "proved" ? entry.proved : entry.confirmed));
  const filtersTools = toolTests.length > 0;

  return servers.flatMap((server) => {
    const newest = server.versions[0];
    if (grade && (newest.grade || "Ungraded") !== grade) return [];
    if ((coverage && newest.coverageKey !== coverage) || (subset && !subset(server))) return [];
    if (!terms.length && !filtersTools && list !== "tools") return [{ server, entries: [], narrowed: false }];

    const index = indexOf(server);
    const rest = terms.filter((term) => !index.names.includes(term));
    const narrowed = filtersTools || rest.length > 0;
    const entries = index.entries
      .filter((entry) => toolTests.every((test) => test(entry)))
      .filter(({ names, prose }) => rest.every((term) => names.includes(term) || prose.includes(` ${term}`)));
    return narrowed && !entries.length ? [] : [{ server, entries, narrowed }];
  });
}
