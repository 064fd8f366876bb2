/** @import {Child} from './dom.js' */
import { h } from './dom.js';

/**
 * @template T
 * @typedef {{label: string, cell: (item: T) => Child, kind?: 'number' | 'actions'}} Column
 */

/**
 * A table whose rows become blocks on a phone. The first column names the row.
 * @template T @param {string} label @param {Column<T>[]} columns @param {T[]} items
 */
export function table(label, columns, items) {
  const head = columns.map((column) =>
    h('th', { scope: 'col', class: column.kind }, h('span', { class: column.kind === 'actions' && 'unseen' }, column.label)));
  const rows = items.map((item) => h('tr', {}, columns.map((column, i) =>
    i === 0 ? h('th', { scope: 'row' }, column.cell(item)) : h('td', { class: column.kind, 'data-label': column.label }, column.cell(item)))));
  return h('div', { class: 'card flush' }, h('table', { 'aria-label': label }, h('thead', {}, h('tr', {}, head)), h('tbody', {}, rows)));
}
