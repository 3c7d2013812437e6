// Shows the ranking or the list of tools, one page at a time.
import { absolute, fragment, remembered, viewWith } from "./address.js";
import { countOf, falseHintsOf, GROUP, servers, words } from "./data.js";
import { byId, code, copyButton, DASH, detail, element, link, number, plural, table } from "./dom.js";
import { gradeMark, vendorLine, verdictMark } from "./marks.js";
import { matching } from "./search.js";

/** @import { Server } from "./data.js" */
/** @import { Entry, Match } from "./search.js" */

const PAGE_SIZE = 50;
const MAX_TOOLS_NAMED = 4;

export const headers = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-sort]"))];

/**
 * @param {Server} server
 * @param {string} column
 * @returns {string | number | undefined} A server with no key is listed last in either direction.
 */
function sortKey({ name, versions: [newest] }, column) {
  const tools = countOf(newest, "tools");
  switch (column) {
    case "name":
      return name.toLowerCase();
    case "coverage":
      return tools ? ["pass", "warn", "fail"].indexOf(newest.coverageKey) : undefined;
    case "rank":
      return newest.rank || undefined;
    case "grade":
      return newest.grade || undefined;
    case "score":
      return newest.grade ? Number(newest.score) : undefined;
    case "per-hundred":
      return tools ? falseHintsOf(newest) / tools : undefined;
    default:
      return countOf(newest, column);
  }
}

/** @type {(server: Server, entry: Entry) => HTMLElement} */
const toolLink = (server, { tool, fingerprint }) =>
  link(fragment(fingerprint ? { server: server.id, finding: fingerprint } : { server: server.id, tool: tool.name }), code(tool.name));

/** @param {Match} match */
function nameCell({ server, entries, narrowed }) {
  const newest = server.versions[0];
  const cell = element("th", { scope: "row" }, link(fragment({ server: server.id }), server.name), " ", element("small", {}, newest.version));
  cell.append(vendorLine(server));
  if (newest.caveats.length) cell.append(detail(newest.caveats.join(" ")));
  if (narrowed) {
    const named = entries.slice(0, MAX_TOOLS_NAMED).flatMap((entry, i) => [i ? ", " : "Matches ", toolLink(server, entry)]);
    cell.append(detail(...named, entries.length > MAX_TOOLS_NAMED ? ` and ${number(entries.length - MAX_TOOLS_NAMED)} more` : ""));
  }
  return cell;
}

/** @param {Match} match */
function rankingRow(match) {
  const newest = match.server.versions[0];
  const special = new Map([
    ["rank", newest.rank ? number(newest.rank) : DASH],
    ["score", newest.score],
    ["coverage", newest.coverage],
    ["per-hundred", newest.perHundred],
  ]);
  const grade = newest.grade ? gradeMark(newest) : element("small", {}, newest.outcome.toLowerCase());
  const cells = headers.map(({ className, dataset: { sort: column = "" } }) => {
    if (column === "name") return nameCell(match);
    const content = column === "grade" ? grade : (special.get(column) ?? number(countOf(newest, column)));
    const cell = element("td", { class: className }, content);
    if (content === "0" || content === DASH) cell.classList.add("muted");
    else if (column === "under-declared" || column === "per-hundred") cell.classList.add("alarm");
    return cell;
  });
  return element("tr", {}, ...cells);
}

/** @param {number} group */
function groupRow(group) {
  const [heading, explanation] = words.groups[group];
  return element("tr", { class: "group" }, element("th", { colspan: String(headers.length) }, heading, " ", element("small", { class: "roomy" }, explanation)));
}

/** @param {Match[]} found */
function showRanking(found) {
  const sort = remembered.view.sort ?? "rank";
  const column = sort.replace(/^-/, "");
  const direction = column === sort ? 1 : -1;
  found.sort((a, b) => {
    const x = sortKey(a.server, column);
    const y = sortKey(b.server, column);
    if (x === undefined || y === undefined) return Number(x === undefined) - Number(y === undefined);
    return direction * (Number(x > y) - Number(x < y));
  });
  for (const header of headers) {
    if (header.dataset.sort === column) header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    else header.removeAttribute("aria-sort");
  }
  const rows = paged(found).flatMap((match, i, shown) => {
    const startsGroup = column === "rank" && match.server.group !== shown[i - 1]?.server.group;
    return startsGroup ? [groupRow(match.server.group), rankingRow(match)] : [rankingRow(match)];
  });
  byId("servers")
    .querySelector("tbody")
    ?.replaceChildren(...rows);
  byId("matches").textContent = `${number(found.length)} of ${plural(servers.length, "server")}`;
}

/** @param {Match[]} found */
function showTools(found) {
  const owners = found.filter(({ server, entries }) => entries.length && server.group !== GROUP.notCaptured);
  const all = owners.flatMap(({ server, entries }) => entries.map((entry) => ({ server, entry })));
  const rows = paged(all).map(({ server, entry, entry: { tool } }) => [
    element("span", {}, toolLink(server, entry), detail(tool.description)),
    element("span", {}, link(fragment({ server: server.id }), server.name), vendorLine(server)),
    tool.claimed,
    tool.derived,
    element("span", {}, verdictMark(tool.verdict), detail([entry.proved && "proved", entry.confirmed && "confirmed"].filter(Boolean).join(", "))),
  ]);
  byId("tools").replaceChildren(table("records", ["Tool", "Server", "Its hints say", "It appears to", "Result"], rows));
  byId("matches").textContent = `${plural(all.length, "tool")} of ${plural(owners.length, "server")}`;
}

/**
 * Sets up the pager, and returns the part of a list that is on the current page.
 * @template T
 * @param {T[]} list
 */
function paged(list) {
  const pages = Math.max(1, Math.ceil(list.length / PAGE_SIZE));
  const page = Math.min(pages, Math.max(1, Number.parseInt(remembered.view.page, 10) || 1));
  byId("pager").hidden = pages === 1;
  byId("position").textContent = `Page ${number(page)} of ${number(pages)}`;
  for (const [id, target] of Object.entries({ previous: page - 1, next: page + 1 })) {
    const possible = target >= 1 && target <= pages;
    byId(id).setAttribute("aria-disabled", String(!possible));
    byId(id).onclick = () => {
      if (possible) location.hash = viewWith({ page: String(target) });
    };
  }
  return list.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
}

/** Shows the list with the remembered search, filters, order and page. */
export function showList() {
  const { view } = remembered;
  const listsTools = view.list === "tools";
  byId("ranking").textContent = listsTools ? "Tools" : "Ranking";
  for (const id of ["servers", "ranking-note"]) byId(id).hidden = listsTools;
  byId("tools").hidden = !listsTools;
  (listsTools ? showTools : showRanking)(matching(view));

  for (const [id, list] of Object.entries({ "list-servers": "", "list-tools": "tools" })) {
    byId(id).setAttribute("href", viewWith({ list, page: "", at: "ranking" }));
    byId(id).setAttribute("aria-current", String(listsTools === Boolean(list)));
  }
  const filters = Object.keys(view).filter((key) => !["q", "list", "sort", "page"].includes(key));
  byId("filters-used").textContent = filters.length ? ` (${filters.length} in use)` : "";
  byId("view-actions").replaceChildren(
    filters.length || view.q ? link(fragment({ list: view.list, at: "ranking" }), "Clear filters") : "",
    copyButton("Copy link", absolute(viewWith({ at: "ranking" }))),
  );
}
