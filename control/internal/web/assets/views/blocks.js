/** @import {Block} from '../types.js' */
/** @import {Context} from '../routes.js' */
import { listAll, request } from '../api.js';
import { rowButton } from '../ui/buttons.js';
import { ask } from '../ui/dialog.js';
import { h } from '../ui/dom.js';
import { field, input, urlInput } from '../ui/form.js';
import { ago } from '../ui/format.js';
import { icon } from '../ui/icons.js';
import { heading } from '../ui/parts.js';
import { empty } from '../ui/states.js';
import { table } from '../ui/table.js';

/** @param {Block} block */
const subject = (block) => block.host ?? block.prefix ?? '';

/** @param {Context} context */
function add(context) {
  const what = urlInput('blocked', { required: true, placeholder: 'bad.example' });
  const reason = input('reason', { maxlength: 500, placeholder: 'Optional' });
  ask({
    title: 'Add a block',
    content: [field('Host, or start of a URL', what, 'A host covers all hosts below it. With a / it covers the URLs that start so.'), field('Reason', reason)],
    verb: 'Block it',
    danger: true,
    submit: () => request('POST', '/blocks', { body: { [what.value.includes('/') ? 'prefix' : 'host']: what.value.trim(), reason: reason.value } }),
    done: context.reload,
  });
}

/** @param {Context} context @param {Block} block */
function lift(context, block) {
  ask({
    title: 'Lift this block?',
    content: h('p', {}, `Links to ${subject(block)} will work again.`),
    verb: 'Lift the block',
    submit: () => request('DELETE', `/blocks/${encodeURIComponent(block.id)}`),
    done: context.reload,
  });
}

/** @param {Context} context */
export async function blocks(context) {
  /** @type {Block[]} */
  const all = await listAll('/blocks', 'blocks', { signal: context.signal });
  return [
    heading('Blocks', 'Links to a blocked target stop working, and no new ones can be made.',
      h('button', { class: 'primary', onclick: () => add(context) }, icon('plus'), 'Add a block')),
    all.length === 0 ? h('div', { class: 'card' }, empty('Nothing is blocked', 'If links lead somewhere harmful, one block stops them all.')) : table('Blocks', [
      { label: 'Target', cell: (block) => [subject(block), h('small', {}, block.host ? 'And all hosts below it' : 'And all URLs that start so')] },
      { label: 'Reason', cell: (block) => block.reason },
      { label: 'By', cell: (block) => block.created_by },
      { label: 'Added', cell: (block) => ago(block.created_at) },
      { label: 'Actions', kind: 'actions', cell: (block) => rowButton('Lift', subject(block), () => lift(context, block)) },
    ], all),
  ];
}
