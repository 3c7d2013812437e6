// Shows one version of one server.
import { absolute, fragment, viewWith } from "./address.js";
import { countOf, factsOf, findingOf, KIND, toolOf, words } from "./data.js";
import { byId, code, copyButton, detail, element, factList, folded, link, moveTo, note, notice, number, snippet, table } from "./dom.js";
import { gradeMark, verdictMark } from "./marks.js";

/** @import { Finding, Server, Version } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @typedef {{id: string, heading: string, content: Child[]}} Section */

/** Only this many findings of a kind start unfolded, so that the page stays short. */
const MAX_UNFOLDED = 3;

/** @type {(server: Server, version: Version, target?: Record<string, string>) => string} */
const versionAddress = (server, version, target = {}) =>
  fragment({ server: server.id, version: version === server.versions[0] ? "" : version.version, ...target });

/** @type {(address: string, finding: Finding, early: boolean) => HTMLElement} A finding is early if it is among the first of its kind. */
function findingCard(address, { kind, toolName, rule, marks, reviewed, message, fingerprint, hash, basis, fix, replay, facts }, early) {
  /** @type {[string, string][]} */
  const identity = [
    ["Rule", rule],
    ["Basis", basis],
    ["Fingerprint", fingerprint],
    ["Tool hash", hash],
  ];
  const technical = [factList(identity.filter(([, value]) => value).map(([label, value]) => [label, code(value)]))];
  if (fix) technical.push(note("These annotations would settle it:"), snippet("Copy fix", fix));
  if (replay) technical.push(note(words.replayNote), snippet("Copy command", replay));
  const body = element(
    "div",
    {},
    element("p", {}, message),
    factList(factsOf(facts)),
    element("p", { class: "actions" }, link(address, "Link to this finding"), copyButton("Copy link", absolute(address))),
    folded("For the server's developers", ...technical),
  );

  const tags = marks.flatMap((mark) => [" ", element("span", { class: "tag" }, mark)]);
  const summary = element("summary", {}, toolName ? code(toolName) : element("b", {}, "The server"), " ", words.rules[rule] ?? rule, ...tags);
  const card = element("details", { "data-finding": fingerprint }, summary, body);
  card.classList.toggle("grave", kind === KIND.serious);
  card.toggleAttribute("open", early && (kind === KIND.serious || kind === KIND.lead || reviewed));
  return card;
}

/** @param {Version} version */
function verdictSplit(version) {
  const bar = element("div", { class: "split", "aria-hidden": "true" });
  const legend = element("ul", { class: "legend" });
  for (const { key, meaning } of words.verdicts.filter(({ key }) => countOf(version, key))) {
    const count = countOf(version, key);
    bar.appendChild(element("span", { "data-tone": key })).style.flexGrow = String(count);
    legend.append(element("li", {}, verdictMark(key), `: ${number(count)} `, element("small", {}, meaning)));
  }
  return [bar, legend];
}

/** @type {(server: Server, version: Version) => Child[]} */
function opening(server, version) {
  const isNewest = version === server.versions[0];
  const address = versionAddress(server, version);
  return [
    isNewest ? link(viewWith({ at: "ranking" }), "← All servers") : link(fragment({ server: server.id }), "← Newest version"),
    element("div", { id: "link-notice" }),
    element("h2", { id: "server-name" }, version.grade ? gradeMark(version) : "", " ", server.name, isNewest ? "" : ` ${version.version}`),
    element("p", {}, version.byline, " ", element("span", { class: "muted" }, words.vendorNote)),
    element("p", {}, element("strong", {}, version.standing), " ", version.grade ? words.caveat : ""),
    ...version.caveats.map((caveat) => notice(caveat)),
    element("p", { class: "actions" }, copyButton("Copy link", absolute(address)), link(fragment({ compare: server.id }), "Compare with another server")),
  ];
}

/** @param {Version} version */
function toolTable(version) {
  const rows = version.tools
    .map(toolOf)
    .map((tool) => [
      element("span", { "data-tool": tool.name }, code(tool.name), detail(tool.description)),
      verdictMark(tool.verdict),
      tool.claimed,
      tool.derived,
      tool.evidence,
    ]);
  return table("records tools", ["Tool", "Result", "Its hints say", "It appears to", "Strongest evidence"], rows);
}

/** @param {Server} server */
function historyTable(server) {
  const counted = [{ key: "tools", label: "Tools" }, ...words.verdicts];
  const rows = server.versions.map((version) => {
    const address = versionAddress(server, version);
    const cells = counted.map(({ key }) => countOf(version, key)).map((count) => (count ? link(address, number(count)) : number(count)));
    return [link(address, version.version || "unknown"), version.grade ? gradeMark(version) : version.outcome, version.score, version.coverage, ...cells];
  });
  return table("records", ["Version", "Grade", "Score", "Hints given", ...counted.map(({ label }) => label)], rows);
}

/** @param {Server} server */
function earlierTable(server) {
  const rows = server.earlier.map(({ version, tool, rule, fingerprint, brought, ended }) => [
    link(fragment({ server: server.id, version, finding: fingerprint }), code(tool)),
    words.rules[rule] ?? rule,
    brought,
    ended,
  ]);
  return table("records earlier", ["Tool", "Finding", "Began", "Ended"], rows);
}

/** @param {Server} server */
function badge(server) {
  const image = `badges/${server.id}.svg`;
  const markdown = `[![${words.badgeLabel}](${absolute(image)})](${absolute(fragment({ server: server.id }))})`;
  return [
    note("The badge is for a README. It shows the grade, and links to this page."),
    snippet("Copy badge", markdown),
    element("p", { class: "actions" }, link(image, "See the badge"), link(`servers/${server.id}.md`, "This page as Markdown")),
  ];
}

/** @param {Version} version */
function technicalDetails(version) {
  const details = [factList(factsOf(version.technical))];
  if (version.launch.length) details.push(element("h4", {}, "How it was started"), note(words.launchNote), factList(factsOf(version.launch)));
  if (version.reproduce) details.push(element("h4", {}, "Reproduce this"), note(words.reproduceNote), snippet("Copy command", version.reproduce));
  return folded("How the server was run, and how to repeat the check", ...details);
}

/** @type {(server: Server, version: Version) => Section[]} */
function sectionsOf(server, version) {
  /** @type {Section[]} */
  const sections = [];
  /** @type {(id: string, heading: string, ...content: Child[]) => void} */
  const add = (id, heading, ...content) => {
    sections.push({ id, heading, content });
  };

  const findings = version.findings.map((row) => findingOf(version, row));
  for (const [kind, [heading, explanation]] of words.classes.entries()) {
    // False hints and open questions come first, then the summary, and then the many lesser findings.
    if (kind === KIND.lead + 1) add("summary", "Summary", ...verdictSplit(version), factList(factsOf(version.facts)), version.grade && note(words.gradeNote));
    const cards = findings
      .filter((finding) => finding.kind === kind)
      .sort((a, b) => Number(b.proved) - Number(a.proved) || Number(b.reviewed) - Number(a.reviewed))
      .map((finding, i) => findingCard(versionAddress(server, version, { finding: finding.fingerprint }), finding, i < MAX_UNFOLDED));
    if (cards.length) add(`findings-${kind}`, `${heading} (${number(cards.length)})`, note(explanation), ...cards);
  }
  if (server.versions.length > 1) add("versions", "Version history", historyTable(server));
  if (server.earlier.length) add("earlier", `False hints of earlier versions (${number(server.earlier.length)})`, earlierTable(server));
  if (version.tools.length) add("tools", `Every tool (${number(version.tools.length)})`, note(words.toolsNote), toolTable(version));
  const steps = server.steps.flatMap(({ title, rows }) => [element("h4", {}, title), table("records", words.changeTitles, rows)]);
  if (steps.length) add("changes", "What changed", ...steps);
  add("technical", "Technical details", technicalDetails(version));
  add("badge", "Badge", ...badge(server));
  return sections;
}

/** @type {(server: Server, version: Version) => void} */
export function showServer(server, version) {
  const sections = sectionsOf(server, version);
  /** @type {(part: string, label: string) => HTMLElement} */
  const partLink = (part, label) => link(versionAddress(server, version, { part }), label);
  const contents = element("ul", {}, ...sections.map(({ id, heading }) => element("li", {}, partLink(id, heading))));
  byId("server").replaceChildren(
    ...opening(server, version),
    element("nav", { class: "contents", "aria-label": "Contents", "data-part": "contents" }, element("b", {}, "Contents"), contents),
    ...sections.map(({ id, heading, content }) =>
      element("section", {}, element("div", { class: "heading" }, element("h3", { "data-part": id }, heading), partLink("contents", "↑ Contents")), ...content),
    ),
  );
}

/**
 * Says what became of a finding that a link names, but that the version on the screen does not have.
 * @type {(server: Server, shown: Version, fingerprint: string) => Child[]}
 */
function whatBecameOf(server, shown, fingerprint) {
  for (const version of server.versions) {
    const finding = version.findings.map((row) => findingOf(version, row)).find((each) => each.fingerprint === fingerprint);
    if (!finding) continue;
    const story = finding.ending || `It is not among the findings for version ${shown.version}.`;
    const address = versionAddress(server, version, { finding: fingerprint });
    return ["This link is to a finding about ", code(finding.toolName || server.name), `. ${story} `, link(address, `See it in version ${version.version}`)];
  }
  const ended = words.ended.find((each) => each.fingerprint === fingerprint);
  if (!ended)
    return ["This link is to a finding that this scorecard does not have. The server, or the survey's evidence, may have changed since the link was made."];
  const earlierIssue = ended.issue && link(ended.issue + fragment({ server: server.id, finding: fingerprint }), "See it as it was published");
  return ["This link is to a false hint on ", code(ended.tool), `. ${ended.story} `, earlierIssue];
}

/**
 * Scrolls to the finding, the tool or the part of the page that the address names, or else to the top.
 * @type {(server: Server, version: Version, state: Record<string, string>) => void}
 */
export function reveal(server, version, state) {
  const key = ["finding", "tool", "part"].find((each) => state[each]);
  const candidates = key ? [.../** @type {NodeListOf<HTMLElement>} */ (byId("server").querySelectorAll(`[data-${key}]`))] : [];
  const target = candidates.find(({ dataset }) => key && dataset[key] === state[key]);
  const gone = key === "finding" && !target;
  byId("link-notice").replaceChildren(gone ? notice(...whatBecameOf(server, version, state.finding)) : "");
  if (target instanceof HTMLDetailsElement) target.open = true;
  moveTo(target?.querySelector("summary") ?? target ?? byId(gone ? "link-notice" : "server-name"));
  if (!target) scrollTo(0, 0);
}
