// Keeps the reader's place with each step of the browser's history, so that Back, Forward and
// Reload return to it. The browser cannot do that alone, because each view is drawn afresh.

/**
 * @typedef {object} Place
 * @property {number} scroll The distance from the top, in pixels.
 * @property {boolean[]} open Whether each fold of the view is open.
 * @property {number} focus An index into the view's controls, or -1.
 */

/** Browsers limit how often a page may write to the history, so scrolling must pause first. */
const SCROLL_PAUSE_MS = 150;

const viewFolds = () => [.../** @type {NodeListOf<HTMLDetailsElement>} */ (document.querySelectorAll("main > :not([hidden]) details"))];
const viewControls = () => [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("main > :not([hidden]) :is(a, button, summary)"))];

/** @param {EventTarget | null} used The element that the reader last clicked or focused. */
function savePlace(used) {
  const focus = viewControls().findIndex((control) => used instanceof Node && control.contains(used));
  /** @type {Place} */
  const place = { scroll: scrollY, open: viewFolds().map((fold) => fold.open), focus };
  history.replaceState(place, "");
}

/** @param {Place} place */
export function restorePlace(place) {
  for (const [i, fold] of viewFolds().entries()) fold.open = place.open[i] ?? fold.open;
  viewControls()[place.focus]?.focus({ preventScroll: true });
  scrollTo(0, place.scroll);
}

let scrollTimer = 0;
history.scrollRestoration = "manual";
addEventListener("click", ({ target }) => savePlace(target), { capture: true });
addEventListener("scroll", () => {
  const address = location.href;
  clearTimeout(scrollTimer);
  scrollTimer = setTimeout(() => address === location.href && savePlace(document.activeElement), SCROLL_PAUSE_MS);
});
