// One version of one server.
import { absolute, fragment, viewWith } from "./address.js";
import { countOf, factsOf, findingOf, KIND, toolOf, words } from "./data.js";
import { byId, code, copyButton, detail, element, factList, gradeMark, link, moveTo, note, number, snippet, table, verdictMark } from "./dom.js";

/** @import { Finding, Server, Version } from "./data.js" */
/** @import { Child } from "./dom.js" */

/** @type {(server: Server, version: Version, finding?: string) => string} */
const versionAddress = (server, version, finding = "") =>
  fragment({ server: server.id, version: version === server.versions[0] ? "" : version.version, finding });

/** @type {(address: string, finding: Finding) => HTMLElement} */
function findingCard(address, { kind, toolName, rule, marks, reviewed, message, fingerprint, hash, fix, replay, facts }) {
  /** @type {[string, Child][]} */
  const identity = [
    ["Rule", rule],
    ["Fingerprint", code(fingerprint)],
  ];
  if (hash) identity.push(["Tool hash", code(hash)]);
  const body = element("div", {}, element("p", {}, message), factList([...factsOf(facts), ...identity]));
  if (fix) body.append(note("These annotations would settle it:"), snippet("Copy fix", fix));
  if (replay) body.append(note(words.replayNote), snippet("Copy command", replay));
  body.append(element("p", { class: "actions" }, link(address, "Link to this finding"), copyButton("Copy link", absolute(address))));

  const tags = marks.flatMap((mark) => [" ", element("span", { class: "tag" }, mark)]);
  const summary = element("summary", {}, toolName ? code(toolName) : element("b", {}, "The server"), " ", words.rules[rule] ?? rule, ...tags);
  const card = element("details", { "data-finding": fingerprint }, summary, body);
  card.classList.toggle("grave", kind === KIND.serious);
  card.toggleAttribute("open", kind === KIND.serious || kind === KIND.lead || reviewed);
  return card;
}

/** @param {Version} version */
function verdictSplit(version) {
  const bar = element("div", { class: "split", "aria-hidden": "true" });
  const legend = element("ul", { class: "legend" });
  for (const [verdict, meaning] of words.verdicts.filter(([name]) => countOf(version, name))) {
    const count = countOf(version, verdict);
    bar.appendChild(element("span", { "data-tone": verdict })).style.flexGrow = String(count);
    legend.append(element("li", {}, verdictMark(verdict, `${number(count)} ${verdict}`), " ", element("small", {}, meaning)));
  }
  return [bar, legend];
}

/** @type {(server: Server, version: Version) => Child[]} */
function opening(server, version) {
  const isNewest = version === server.versions[0];
  const address = versionAddress(server, version);
  return [
    isNewest ? link(viewWith({ at: "ranking" }), "← All servers") : link(fragment({ server: server.id }), "← Newest version"),
    element("h2", { id: "server-name" }, version.grade ? gradeMark(version.grade) : "", " ", server.name, isNewest ? "" : ` ${version.version}`),
    element("p", {}, element("strong", {}, version.standing), " ", version.grade ? words.caveat : ""),
    ...(version.grade ? [note(words.gradeNote)] : []),
    ...version.caveats.map((caveat) => element("p", { class: "notice" }, caveat)),
    element("p", { class: "actions" }, copyButton("Copy link", absolute(address)), link(fragment({ compare: server.id }), "Compare with another server")),
    ...verdictSplit(version),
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
  return table("records tools", ["Tool", "Verdict", "Claimed", "Derived", "Strongest evidence"], rows);
}

/** @param {Server} server */
function historyTable(server) {
  const counts = ["tools", ...words.verdicts.map(([name]) => name)];
  const rows = server.versions.map((version) => {
    const address = versionAddress(server, version);
    const cells = counts.map((name) => (countOf(version, name) ? link(address, number(countOf(version, name))) : number(countOf(version, name))));
    return [link(address, version.version || "unknown"), version.outcome, version.score, version.coverage, ...cells];
  });
  return table("records", ["Version", "Grade", "Score", "Coverage", ...counts.map((name) => name[0].toUpperCase() + name.slice(1))], rows);
}

/** @param {Server} server */
function earlierTable(server) {
  const rows = server.earlier.map(({ version, tool, rule, fingerprint, brought, ended }) => [
    link(fragment({ server: server.id, version, finding: fingerprint }), code(tool)),
    rule,
    brought,
    ended,
  ]);
  return table("records earlier", ["Tool", "Rule", "Brought", "Ended"], rows);
}

/** @param {Server} server */
function badge(server) {
  const image = `badges/${server.id}.svg`;
  const markdown = `[![${words.badgeLabel}](${absolute(image)})](${absolute(fragment({ server: server.id }))})`;
  return [
    note("For a README. It shows the grade, and leads here."),
    snippet("Copy badge", markdown),
    element("p", { class: "actions" }, link(image, "See the badge"), link(`servers/${server.id}.md`, "This page as Markdown")),
  ];
}

/** @type {(server: Server, version: Version) => void} */
export function showServer(server, version) {
  const article = byId("server");
  /** @type {(heading: string, ...content: Child[]) => void} */
  const section = (heading, ...content) => article.append(element("h3", {}, heading), ...content);
  article.replaceChildren(...opening(server, version));

  const findings = version.findings.map((row) => findingOf(version, row));
  for (const [kind, [heading, explanation]] of words.classes.entries()) {
    // False hints and questions come first, then the facts, then the many lesser findings.
    if (kind === KIND.lead + 1) section("Summary", factList(factsOf(version.facts)));
    const ofKind = findings.filter((finding) => finding.kind === kind);
    if (ofKind.length) section(`${heading} (${number(ofKind.length)})`, note(explanation));
    for (const finding of ofKind) article.append(findingCard(versionAddress(server, version, finding.fingerprint), finding));
  }
  if (server.versions.length > 1) section("Version history", historyTable(server));
  if (server.earlier.length) section(`False hints of earlier versions (${number(server.earlier.length)})`, earlierTable(server));
  if (version.tools.length) section("Claimed against derived", note(words.toolsNote), toolTable(version));
  if (server.steps.length) section("What changed");
  for (const { title, rows } of server.steps) article.append(element("h4", {}, title), table("records", words.changeTitles, rows));
  if (version.launch.length) section("Repeat the capture", note(words.launchNote), factList(factsOf(version.launch)));
  if (version.reproduce) section("Reproduce this", note(words.reproduceNote), snippet("Copy command", version.reproduce));
  section("Badge", ...badge(server));
}

/** @param {Record<string, string>} state Names the finding or the tool to scroll to, if any. */
export function reveal({ finding, tool }) {
  const marked = [.../** @type {NodeListOf<HTMLElement>} */ (byId("server").querySelectorAll("[data-finding], [data-tool]"))];
  const target = marked.find(({ dataset }) => (finding ? dataset.finding === finding : tool && dataset.tool === tool));
  if (target instanceof HTMLDetailsElement) target.open = true;
  moveTo(target?.querySelector("summary") ?? target ?? byId("server-name"));
  if (!target) scrollTo(0, 0);
}
