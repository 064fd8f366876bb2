// What stands in for content that is loading, absent or out of reach.

/** @import {Child} from './dom.js' */
import { fill, h } from './dom.js';
import { explain } from './format.js';

/** @param {Child} title @param {Child} advice @param {Child} [next] */
export const empty = (title, advice, next) => h('div', { class: 'empty' }, h('div', { class: 'lead' }, title), h('p', {}, advice), next);

/** @param {unknown} error @param {() => void} retry @param {Child} [title] */
export const failure = (error, retry, title = 'This could not be loaded') =>
  h('div', { role: 'alert' }, empty(title, explain(error), h('button', { type: 'button', onclick: () => retry() }, 'Try again')));

/** A part of a view that arrives later, and fails by itself. @param {() => Promise<Child>} load */
export function later(load) {
  const element = h('div');
  async function run() {
    element.ariaBusy = 'true';
    fill(element, await load().catch((error) => failure(error, run)));
    element.ariaBusy = null;
  }
  run();
  return element;
}
