// Finds servers by a name as a person would type it, such as "GitLab" for io.github.ada/gitlab-mcp.
import { servers } from "./data.js";

/** @import { Server } from "./data.js" */

/** These words are in so many names that people add them and leave them out freely. */
const FILLER_WORDS = ["mcp", "server"];

/** @param {string} name */
const wordsOfName = (name) => name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** @type {(name: string) => string} Leaves out letter case, punctuation and filler words. */
const simplify = (name) =>
  wordsOfName(name)
    .filter((word) => !FILLER_WORDS.includes(word))
    .join("");

/** @type {{server: Server, whole: string, lastPart: string, keywords: string}[] | undefined} It is built on first use. */
let simplifiedNames;

/**
 * Returns the servers that the typed text could mean, with the likeliest first.
 * @param {string} typed
 */
export function serversNamed(typed) {
  simplifiedNames ??= servers.map((server) => ({
    server,
    whole: simplify(server.name),
    lastPart: simplify(server.name.split("/").at(-1) ?? ""),
    keywords: simplify(`${server.keywords} ${server.vendor}`),
  }));
  const exact = typed.trim();
  const wanted = simplify(typed);
  const candidates = simplifiedNames.flatMap(({ server, whole, lastPart, keywords }) => {
    const exactTests = [server.id === exact || server.name === exact, server.name.toLowerCase() === exact.toLowerCase()];
    // The last part is tried first, since "github" is also in the namespace of most registry names.
    const looseTests = [whole === wanted, lastPart === wanted, lastPart.includes(wanted), whole.includes(wanted), keywords.includes(wanted)];
    const distance = (wanted ? [...exactTests, ...looseTests] : exactTests).indexOf(true);
    return distance < 0 ? [] : [{ server, distance }];
  });
  return candidates.sort((a, b) => a.distance - b.distance || a.server.name.length - b.server.name.length).map(({ server }) => server);
}
