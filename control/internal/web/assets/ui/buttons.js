/** @import {IconName} from './icons.js' */
import { fill, h } from './dom.js';
import { explain } from './format.js';
import { icon } from './icons.js';
import { toast } from './toast.js';

/** Makes a listener that runs once at a time, and tells of its failure. @param {() => Promise<void>} run */
export function action(run) {
  let running = false;
  return async () => {
    if (running) return;
    running = true;
    await run().catch((error) => toast(explain(error), 'bad'));
    running = false;
  };
}

/** @param {IconName} name @param {string} label @param {() => void} onclick */
export const iconButton = (name, label, onclick) => h('button', { type: 'button', class: 'quiet square', 'aria-label': label, title: label, onclick }, icon(name));

/** A small button in a row, whose spoken name says which row. @param {string} label @param {string} subject @param {() => void} onclick */
export const rowButton = (label, subject, onclick) => h('button', { type: 'button', class: 'small', 'aria-label': `${label} ${subject}`, onclick }, label);

/** @param {string} label @param {string} href @param {string} file */
export const download = (label, href, file) => h('a', { class: 'button quiet small', href, download: file }, icon('download'), label);

/**
 * Buttons of which one is pressed.
 * @param {string} label @param {Record<string, string>} choices Their labels, by value.
 * @param {string} chosen @param {(value: string) => void} choose @param {'segments' | 'tabs'} look
 */
export function switcher(label, choices, chosen, choose, look) {
  const buttons = Object.entries(choices).map(([value, text]) => {
    const button = h('button', { type: 'button', 'aria-pressed': String(value === chosen) }, text);
    button.addEventListener('click', () => {
      for (const each of buttons) each.ariaPressed = String(each === button);
      choose(value);
    });
    return button;
  });
  return fill(h('div', { class: look, role: 'group', 'aria-label': label }), buttons);
}
