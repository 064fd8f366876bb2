import { fill, h } from './dom.js';

/** A live region must be in the document before its message is. */
export const toasts = h('div', { class: 'toasts', role: 'status' });

/** Shows a passing message. @param {string} message @param {'done' | 'bad'} [tone] */
export function toast(message, tone = 'done') {
  const shown = h('p', { class: `toast ${tone}` }, message);
  fill(toasts, shown);
  setTimeout(() => shown.remove(), tone === 'bad' ? 10_000 : 3000);
}
