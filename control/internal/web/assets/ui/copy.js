import { action } from './buttons.js';
import { h } from './dom.js';
import { icon } from './icons.js';
import { toast } from './toast.js';

/** Browsers have navigator.clipboard only over HTTPS and on localhost. @param {string} text */
async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  document.addEventListener('copy', (event) => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  }, { once: true });
  if (!document.execCommand('copy')) throw new Error('The browser did not allow copying. Select the text and copy it.');
}

/** @param {string} text @param {string} name What the text is, for those who cannot see. @param {'primary' | 'icon'} look */
export function copyButton(text, name, look) {
  const picture = h('span', {}, icon('copy'));
  const onclick = action(async () => {
    await copy(text);
    toast('Copied');
    picture.replaceChildren(icon('check'));
    setTimeout(() => picture.replaceChildren(icon('copy')), 2000);
  });
  const attributes = { type: 'button', 'aria-label': `Copy ${name}`, onclick };
  return look === 'icon' ? h('button', { ...attributes, class: 'quiet square', title: 'Copy' }, picture) : h('button', { ...attributes, class: 'primary' }, picture, 'Copy');
}
