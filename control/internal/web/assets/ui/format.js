// Numbers, times and errors as people read them.

import { h } from './dom.js';

/** @param {number} count */
export const number = (count) => count.toLocaleString('en');

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} url */
export const withoutScheme = (url) => url.replace(/^https?:\/\//, '');

/** @param {string} time */
export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** @param {string} time */
function elapsed(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${counted(Math.floor(minutes / 60), 'hour')} ago`;
  if (minutes < 14 * 24 * 60) return `${counted(Math.floor(minutes / (24 * 60)), 'day')} ago`;
  return new Date(time).toLocaleDateString(undefined, { dateStyle: 'medium' });
}

/** Shows how long ago something was, and the exact time on hover. @param {string | undefined} time */
export const ago = (time) => time && h('time', { datetime: time, title: moment(time) }, elapsed(time));

/** Turns an error into a sentence. A field's name at its start, such as expires_at, keeps its case. @param {unknown} error */
export function explain(error) {
  const text = error instanceof Error ? error.message : String(error);
  return (/^[a-z]+[ ,]/.test(text) ? capital(text) : text) + (text.endsWith('.') ? '' : '.');
}
