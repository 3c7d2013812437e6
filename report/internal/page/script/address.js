// The part of the address after # says what is on the screen, so that every view can be shared.

/** @param {Record<string, string>} state Empty values are left out. */
export const fragment = (state) => `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;

/** @returns {Record<string, string>} */
export const currentState = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {string} reference */
export const absolute = (reference) => new URL(reference, location.href).href;

/** Holds the list's search, filters, order and page, so that they survive a visit to a server. */
export const remembered = { view: /** @type {Record<string, string>} */ ({}) };

/** @param {Record<string, string>} changes */
export const viewWith = (changes) => fragment({ ...remembered.view, ...changes });
