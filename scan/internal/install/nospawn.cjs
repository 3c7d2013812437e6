// Preloaded into npm. With scripts off, npm starts another program only to
// fetch or build a git dependency, and releases before 11.10 have no setting
// that reliably stops it from running such a dependency's prepare script.
'use strict';

const { ChildProcess } = require('node:child_process');

// Every way of starting a program ends in this method, which Node's published types leave out.
const prototype = /** @type {ChildProcess & {spawn(options: object): number}} */ (ChildProcess.prototype);
const spawn = prototype.spawn;

/**
 * Refuses in npm itself, and not in a launcher that goes on to start npm.
 * @this {ChildProcess}
 * @param {object} options
 * @returns {number}
 */
prototype.spawn = function (options) {
  if (/^npm( |$)/.test(process.title)) {
    throw Object.assign(new Error('a dependency needs git or a build'), { code: 'EALLOWGIT' });
  }
  return spawn.call(this, options);
};
