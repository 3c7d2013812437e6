// Reads the survey that data.go embeds in the page. Tools and findings stay as rows of numbers
// until they are shown or searched.
import { byId } from "./dom.js";

/**
 * @typedef {object} Server
 * @property {string} id
 * @property {string} name
 * @property {number} group An index into Glossary.groups.
 * @property {string} keywords The package's name and the tags.
 * @property {string} vendor Empty if it is not known.
 * @property {Version[]} versions Newest first.
 * @property {{version: string, tool: string, rule: string, fingerprint: string, brought: string, ended: string}[]} earlier False hints that the newest version no longer has.
 * @property {{title: string, rows: string[][]}[]} steps
 * @property {number} regressions
 * @property {string[]} phrases
 */
/**
 * @typedef {object} Version
 * @property {string} version
 * @property {number} [rank] Absent or 0 if it has none.
 * @property {string} grade Empty if it has none.
 * @property {string} outcome The grade, or words that say why there is none.
 * @property {string} byline A sentence on who publishes it.
 * @property {string} score
 * @property {string} coverage How fully it gives hints, in plain words.
 * @property {string} coverageKey The same as the data files and the address spell it.
 * @property {string} perHundred
 * @property {number[]} counts Read with countOf.
 * @property {string} standing
 * @property {string[]} caveats
 * @property {number[]} facts Read with factsOf.
 * @property {number[]} technical Read with factsOf.
 * @property {number[]} launch Read with factsOf.
 * @property {number[][]} tools Read with toolOf.
 * @property {number[][]} findings Read with findingOf.
 * @property {string} reproduce
 */
/**
 * @typedef {object} Glossary
 * @property {{server: number, rank: number, standing: string}[]} ranking The best server is first. Each rank and standing belongs to that server's newest version.
 * @property {{fingerprint: string, tool: string, story: string, issue: string}[]} ended False hints that only earlier issues have.
 * @property {string[]} descriptions Empty if the survey is too large to have them.
 * @property {{key: string, label: string, meaning: string}[]} verdicts
 * @property {[heading: string, note: string][]} classes Indexed by a finding's kind.
 * @property {[heading: string, note: string][]} groups
 * @property {Record<string, string>} rules
 * @property {string[]} changeTitles
 * @property {string} caveat
 * @property {string} vendorNote
 * @property {string} badgeLabel
 * @property {string} gradeNote
 * @property {string} toolsNote
 * @property {string} launchNote
 * @property {string} replayNote
 * @property {string} reproduceNote
 */
/** @typedef {ReturnType<typeof toolOf>} Tool */
/** @typedef {ReturnType<typeof findingOf>} Finding */

/** These are the values of rows.Group and rows.Class that the script needs to tell apart. */
export const GROUP = { provisional: 1, unlabelled: 2, notCaptured: 5 };
export const KIND = { serious: 0, lead: 1 };

const embedded = JSON.parse(byId("data").textContent ?? "");
byId("data").remove();
/** @type {Glossary} */
export const words = embedded.pop();
/** @type {Server[]} */
const byName = embedded;
const phrases = byName.flatMap((server) => server.phrases);
export const servers = words.ranking.map(({ server, ...place }) => {
  Object.assign(byName[server].versions[0], place);
  return byName[server];
});
const countNames = ["tools", ...words.verdicts.map(({ key }) => key), "leads", "unasked"];

/** @param {string | null} id */
export const findServer = (id) => servers.find((server) => server.id === id);

/** @type {(version: Version, name: string) => number | undefined} The count is undefined if the version was not captured. */
export const countOf = (version, name) => version.counts[countNames.indexOf(name)];

/** @param {Version} version */
export const falseHintsOf = (version) => countOf(version, "under-declared") ?? 0;

/** @param {number[]} pairs */
export function factsOf(pairs) {
  /** @type {[label: string, value: string][]} */
  const facts = [];
  for (let i = 0; i < pairs.length; i += 2) facts.push([phrases[pairs[i]], phrases[pairs[i + 1]]]);
  return facts;
}

/** @param {number[]} row */
export function toolOf([name, verdict, effect, reach, unasked, claimed, derived, evidence, description]) {
  return {
    name: phrases[name],
    verdict: phrases[verdict],
    effect: phrases[effect],
    reach: phrases[reach],
    unasked: unasked === 1,
    claimed: phrases[claimed],
    derived: phrases[derived],
    evidence: phrases[evidence],
    description: words.descriptions[description] ?? "",
  };
}

/**
 * @param {Version} version
 * @param {number[]} row
 */
export function findingOf(version, [kind, tool, rule, marks, reviewed, proved, named, message, fingerprint, hash, basis, life, fix, replay, ...facts]) {
  const toolName = tool < 0 ? "" : phrases[version.tools[tool][0]];
  return {
    kind,
    /** An index into the version's tools, or -1 for the server as a whole. */
    tool,
    toolName,
    rule: phrases[rule],
    marks: phrases[marks].split(","),
    reviewed: reviewed === 1,
    proved: proved === 1,
    message: named ? `${toolName} ${phrases[message]}` : phrases[message],
    fingerprint: phrases[fingerprint],
    hash: phrases[hash],
    basis: phrases[basis],
    /** A sentence on the version that ended the finding. It is empty if none did. */
    ending: phrases[life],
    fix: phrases[fix],
    replay: phrases[replay],
    facts,
  };
}
