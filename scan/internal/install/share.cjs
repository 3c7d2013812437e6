// Preloaded into npm. Servers have most of their dependencies in common, and
// unpacking those again for each is most of an install's time and disk. So an
// archive is unpacked once, into the folder that MCPSURVEY_UNPACKED names, and
// hard-linked from there. An npm that unpacks in another way is left as it is.
'use strict';

const { createHash } = require('node:crypto');
const fs = require('node:fs');
const Module = require('node:module');
const path = require('node:path');

/** @typedef {(spec: string, dest: string, options?: {integrity?: unknown}) => Promise<unknown>} Extract */

/**
 * @param {string} from
 * @param {string} to
 */
function linkTree(from, to) {
  fs.mkdirSync(to, { recursive: true });
  for (const entry of fs.readdirSync(from, { withFileTypes: true })) {
    const source = path.join(from, entry.name);
    const target = path.join(to, entry.name);
    if (entry.isDirectory()) {
      linkTree(source, target);
      continue;
    }
    try {
      fs.linkSync(source, target);
    } catch {
      // The file system has no hard links, or the target exists and must not be written through.
      fs.rmSync(target, { force: true });
      fs.copyFileSync(source, target);
    }
  }
}

/**
 * Waits while another install is unpacking the same archive, but not for good,
 * since that one may have been killed.
 * @param {string} unpacked
 */
async function awaitTurn(unpacked) {
  const giveUpAt = Date.now() + 30_000;
  while (!fs.existsSync(unpacked) && Date.now() < giveUpAt) {
    try {
      fs.writeFileSync(`${unpacked}.claim`, '', { flag: 'wx' });
      return;
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EEXIST') {
        throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, 200));
    }
  }
}

/**
 * @param {Extract} extract npm's own, which checks the archive against its hash.
 * @param {string} store
 * @returns {Extract}
 */
function unpackOnce(extract, store) {
  return async (spec, dest, options) => {
    const integrity = String(options?.integrity);
    if (!/^sha512-\S+$/.test(integrity)) {
      return extract(spec, dest, options);
    }
    const unpacked = path.join(store, createHash('sha256').update(integrity).digest('hex'));
    fs.mkdirSync(store, { recursive: true });
    await awaitTurn(unpacked);
    if (!fs.existsSync(unpacked)) {
      const partial = fs.mkdtempSync(`${unpacked}-`);
      try {
        await extract(spec, partial, options);
        fs.renameSync(partial, unpacked);
      } catch (error) {
        // An install that ran out of patience may have finished the same archive first.
        if (!fs.existsSync(unpacked)) {
          throw error;
        }
      } finally {
        fs.rmSync(`${unpacked}.claim`, { force: true });
      }
    }
    linkTree(unpacked, dest);
    return { integrity };
  };
}

const store = process.env.MCPSURVEY_UNPACKED;
const load = Module.prototype.require;
const patched = new WeakSet();

Module.prototype.require = function (/** @type {string} */ name) {
  const loaded = load.call(this, name);
  if (store && name === 'pacote' && typeof loaded.extract === 'function' && !patched.has(loaded)) {
    patched.add(loaded);
    loaded.extract = unpackOnce(loaded.extract, store);
  }
  return loaded;
};
