// Shows the view that the address names, and updates the address when the reader changes the view.
import { currentState, fragment, remembered, viewWith } from "./address.js";
import { showComparison } from "./compare.js";
import { findServer } from "./data.js";
import { byId, moveTo } from "./dom.js";
import { headers, showList } from "./lists.js";
import { restorePlace } from "./place.js";
import { reveal, showServer } from "./server.js";

/** @import { Server, Version } from "./data.js" */

const pageTitle = document.title;
const fields = /** @type {NodeListOf<HTMLInputElement>} */ (byId("filters").querySelectorAll("[name]"));
const sectionLinks = /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("[data-section]"));
const viewKeys = [...[...fields].map((field) => field.name), "list", "sort", "page"];

/** @type {{server: Server, version: Version} | undefined} */
let opened;
/** This is true while the last step in the history is a search that is still being typed. */
let typing = false;

/** Shows the list, and updates the links to sections so that following one keeps the search and filters. */
function showView() {
  showList();
  for (const each of sectionLinks) {
    const { section = "", list } = each.dataset;
    const otherList = list !== undefined && list !== (remembered.view.list ?? "");
    each.href = viewWith({ ...(otherList && { list, page: "" }), at: section });
  }
}

/**
 * Each change is a step in the history, except for the further letters of a search.
 * @param {string} key
 * @param {string} value Empty for the default.
 */
function change(key, value) {
  const address = viewWith({ [key]: value, page: "" });
  history[typing && key === "q" ? "replaceState" : "pushState"](null, "", address);
  typing = key === "q";
  remembered.view = currentState();
  showView();
}

/**
 * @param {Record<string, string>} state
 * @param {Server | undefined} left The server that was on the screen before.
 */
function showOverview(state, left) {
  const before = remembered.view;
  remembered.view = Object.fromEntries(Object.entries(state).filter(([key, value]) => value && viewKeys.includes(key)));
  for (const field of fields) field.value = state[field.name] ?? "";
  showView();
  if ("server" in state) byId("matches").textContent = "This scorecard has no server of that name.";

  const atList = "server" in state || Object.keys(remembered.view).length > 0 || before.page;
  const section = document.getElementById(state.at ?? location.hash.slice(1)) ?? (atList ? byId("ranking") : null);
  // A reader who leaves a server by its link to the list continues from that server's row.
  const links = [...byId(remembered.view.list ? "tools" : "servers").querySelectorAll("a")];
  const row = left && links.find((a) => a.hash === fragment({ server: left.id }));
  if (row && location.hash !== "#top" && (!section || section.id === "ranking")) {
    row.focus();
    row.scrollIntoView({ block: "center" });
  } else if (section) {
    moveTo(section);
  }
}

/** @param {import("./place.js").Place | null} place Where the reader was, if this step of the history was visited before. */
function route(place) {
  const state = currentState();
  const left = opened;
  const server = findServer(state.server);
  const comparing = !server && "compare" in state;
  opened = server && { server, version: server.versions.find((each) => each.version === state.version) ?? server.versions[0] };
  typing = false;
  byId("server").hidden = !opened;
  byId("comparison").hidden = !comparing;
  byId("overview").hidden = Boolean(opened) || comparing;
  document.title = server ? `${server.name} · ${pageTitle}` : pageTitle;
  if (opened) {
    if (opened.version !== left?.version) showServer(opened.server, opened.version);
    reveal(opened.server, opened.version, state);
  } else if (comparing) {
    showComparison(state);
    moveTo(byId("comparison-title"));
    scrollTo(0, 0);
  } else {
    showOverview(state, left?.server);
  }
  if (place) restorePlace(place);
}

/**
 * Moves the focus from the search box to the first result.
 * @param {KeyboardEvent} event
 */
function goToResults(event) {
  if (event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
  event.preventDefault();
  byId(remembered.view.list ? "tools" : "servers")
    .querySelector("a")
    ?.focus();
}

/**
 * The headings of the ranking are one stop for the Tab key, so that they do not stand between the
 * search box and its results. The arrow keys move among them.
 * @param {KeyboardEvent} event
 */
function moveAmongHeaders(event) {
  const visible = headers.filter((header) => header.offsetParent);
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const current = visible.indexOf(/** @type {HTMLElement} */ (event.currentTarget));
  if (step) visible[current + step]?.querySelector("button")?.focus();
}

addEventListener("submit", (event) => event.preventDefault());
for (const field of fields) field.oninput = () => change(field.name, field.value);
byId("search").onkeydown = goToResults;
for (const header of headers) {
  header.onkeydown = moveAmongHeaders;
  header.onclick = () => {
    const column = header.dataset.sort ?? "";
    const sorted = header.getAttribute("aria-sort");
    // A count or a score is most often wanted largest first.
    const descending = sorted ? sorted === "ascending" : column !== "rank" && header.classList.contains("number");
    change("sort", (descending ? "-" : "") + column);
  };
}
// A link to the address that is already shown fires no hashchange event, but it should still scroll.
addEventListener("click", ({ target }) => {
  if (target instanceof HTMLAnchorElement && target.href === location.href) route(null);
});
addEventListener("hashchange", () => route(history.state));
// On a phone the filters start folded, since they would fill the screen.
byId("more-filters").toggleAttribute("open", matchMedia("(min-width: 40rem)").matches);
showView();
route(history.state);
