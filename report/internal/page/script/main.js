// Keeps the screen and the address in step.
import { currentState, fragment, remembered, viewWith } from "./address.js";
import { showComparison } from "./compare.js";
import { findServer } from "./data.js";
import { byId, moveTo } from "./dom.js";
import { headers, showList } from "./lists.js";
import { reveal, showServer } from "./server.js";

/** @import { Server, Version } from "./data.js" */

const pageTitle = document.title;
const fields = /** @type {NodeListOf<HTMLInputElement>} */ (byId("filters").querySelectorAll("[name]"));
const sectionLinks = /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("[data-section]"));
const viewKeys = [...[...fields].map((field) => field.name), "list", "sort", "page"];

/** @type {{server: Server, version: Version} | undefined} */
let opened;
/** Whether the last step in the history is a search that is still being typed. */
let typing = false;

/** Shows the list, and points the links to sections at the same view. */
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
  // Coming back from a server, carry on from its row.
  const links = [...byId(remembered.view.list ? "tools" : "servers").querySelectorAll("a")];
  const row = left && links.find((a) => a.hash === fragment({ server: left.id }));
  if (row && location.hash !== "#top" && (!section || section.id === "ranking")) {
    row.focus();
    row.scrollIntoView({ block: "center" });
  } else if (section) {
    moveTo(section);
  }
}

function route() {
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
    reveal(state);
  } else if (comparing) {
    showComparison(state);
    moveTo(byId("comparison-title"));
    scrollTo(0, 0);
  } else {
    showOverview(state, left?.server);
  }
}

addEventListener("submit", (event) => event.preventDefault());
for (const field of fields) field.oninput = () => change(field.name, field.value);
for (const header of headers) {
  header.onclick = () => {
    const column = header.dataset.sort ?? "";
    const sorted = header.getAttribute("aria-sort");
    // A count or a score is most often wanted largest first.
    const descending = sorted ? sorted === "ascending" : column !== "rank" && header.classList.contains("number");
    change("sort", (descending ? "-" : "") + column);
  };
}
// A link to the address already shown changes nothing, but should still scroll.
addEventListener("click", ({ target }) => {
  if (target instanceof HTMLAnchorElement && target.href === location.href) route();
});
addEventListener("hashchange", route);
showView();
route();
