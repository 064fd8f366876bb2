/** @import {Domain, Key, Scope} from '../types.js' */
/** @import {Context} from '../routes.js' */
import { listAll, request } from '../api.js';
import { rowButton } from '../ui/buttons.js';
import { copyButton } from '../ui/copy.js';
import { ask, dialog } from '../ui/dialog.js';
import { h } from '../ui/dom.js';
import { checkbox, exactInput, field, input, select } from '../ui/form.js';
import { ago, number } from '../ui/format.js';
import { icon } from '../ui/icons.js';
import { badge, heading } from '../ui/parts.js';
import { empty } from '../ui/states.js';
import { table } from '../ui/table.js';

/** @type {Record<Scope, string>} */
const scopes = {
  create: 'Make links, and see those that it made.',
  read: 'See all links, their clicks and the fleet.',
  write: 'Edit and delete any link.',
  moderate: 'Manage blocks.',
  admin: 'Everything, with domains and keys.',
};

/** @param {string} secret */
function showSecret(secret) {
  dialog('Copy the key now', (close) => h('div', { class: 'stack' },
    h('p', {}, 'Stride keeps only its hash, so it cannot be shown again.'),
    h('code', { class: 'secret' }, secret),
    h('div', { class: 'row end' }, copyButton(secret, 'the key', 'primary'), h('button', { onclick: close }, 'Done'))));
}

/** @param {Context} context @param {Domain[]} domains */
function add(context, domains) {
  const name = exactInput('name', { required: true, placeholder: 'newsletter' });
  const boxes = Object.entries(scopes).map(([scope, about]) => ({ scope, about, box: checkbox(scope, scope === 'create') }));
  const domain = select('domain', [['', 'All domains'], ...domains.map((d) => /** @type {[string, string]} */ ([d.domain, d.domain]))]);
  const rate = input('rate_limit', { type: 'number', min: 1, placeholder: 'No limit' });
  let secret = '';

  async function submit() {
    const chosen = boxes.filter(({ box }) => box.checked).map(({ scope }) => scope);
    if (chosen.length === 0) throw new Error('Choose at least one scope.');
    /** @type {Key} */
    const key = await request('POST', '/keys', { body: { name: name.value.trim(), scopes: chosen, domain: domain.value, rate_limit: Number(rate.value) } });
    secret = key.key ?? '';
  }

  ask({
    title: 'Make a key',
    content: [
      field('Name', name, 'Shown beside all that the key does. It can never be used again.'),
      h('fieldset', {}, h('legend', {}, 'Scopes'), h('div', { class: 'stack tight' }, boxes.map(({ scope, about, box }) => field(scope, box, about)))),
      h('div', { class: 'fields' }, field('Domain', domain), field('Requests a minute', rate)),
    ],
    verb: 'Make the key',
    submit,
    done: () => context.reload().then(() => showSecret(secret)),
  });
}

/** @param {Context} context @param {Key} key */
function revoke(context, key) {
  const own = key.name === context.session.name && ' You are signed in with it.';
  ask({
    title: `Revoke ${key.name}?`,
    content: h('p', {}, 'It stops working at once, and for good. Its links stay.', own),
    verb: 'Revoke the key',
    danger: true,
    submit: () => request('DELETE', `/keys/${encodeURIComponent(key.name)}`),
    done: context.reload,
  });
}

/** @param {Context} context */
export async function keys(context) {
  const { signal } = context;
  /** @type {[Key[], Domain[]]} */
  const [all, domains] = await Promise.all([listAll('/keys', 'keys', { signal }), listAll('/domains', 'domains', { signal })]);
  all.sort((a, b) => Number(a.revoked ?? false) - Number(b.revoked ?? false) || a.name.localeCompare(b.name));
  return [
    heading('API keys', 'A key signs in here, and works in the API and the command line.',
      h('button', { class: 'primary', onclick: () => add(context, domains) }, icon('plus'), 'Make a key')),
    all.length === 0 ? h('div', { class: 'card' }, empty('Only the root key so far', 'Give each person and script a key of their own, so that you can see who did what.')) : table('API keys', [
      { label: 'Name', cell: (key) => key.name },
      { label: 'Scopes', cell: (key) => h('div', { class: 'row wrap' }, key.scopes?.map((scope) => badge(scope))) },
      { label: 'Domain', cell: (key) => key.domain ?? 'All' },
      { label: 'Rate limit', cell: (key) => (key.rate_limit ? `${number(key.rate_limit)} a minute` : 'None') },
      { label: 'Made', cell: (key) => ago(key.created_at) },
      { label: 'Actions', kind: 'actions', cell: (key) => (key.revoked ? badge('Revoked', 'bad') : rowButton('Revoke', key.name, () => revoke(context, key))) },
    ], all),
  ];
}
