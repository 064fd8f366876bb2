// A link's versions, newest first.

/** @import {LinkName, Rule, Version} from '../types.js' */
/** @import {Context} from '../routes.js' */
import { listAll } from '../api.js';
import { can } from '../scopes.js';
import { rowButton } from '../ui/buttons.js';
import { ask } from '../ui/dialog.js';
import { h } from '../ui/dom.js';
import { field } from '../ui/form.js';
import { ago, moment, number } from '../ui/format.js';
import { badge, folded } from '../ui/parts.js';
import { toast } from '../ui/toast.js';
import { linkPath } from './address.js';
import { changeLink, reasonInput } from './edit.js';

/** @param {LinkName} link @param {AbortSignal} signal @returns {Promise<Version[]>} Oldest first. */
export const loadVersions = (link, signal) => listAll(linkPath(link, '/history'), 'versions', { query: { domain: link.domain }, signal });

/** @param {Rule} rule */
const ruleText = (rule) => `${[rule.device, rule.language, rule.country].filter(Boolean).join(', ')} → ${rule.url}`;

/** @type {[label: string, read: (version: Version) => string | false | undefined][]} */
const aspects = [
  ['Target', (v) => v.url],
  ['Title', (v) => v.title],
  ['Tags', (v) => v.tags?.join(', ')],
  ['Disabled', (v) => v.disabled && 'yes'],
  ['Starts', (v) => v.starts_at && moment(v.starts_at)],
  ['Expires', (v) => v.expires_at && moment(v.expires_at)],
  ['Click limit', (v) => !!v.max_clicks && number(v.max_clicks)],
  ['Used up', (v) => v.used_up && 'yes'],
  ['Password', (v) => v.has_password && 'set'],
  ['Status', (v) => v.redirect_status?.toString()],
  ['Forward query', (v) => v.forward_query && 'yes'],
  ['Forward path', (v) => v.forward_path && 'yes'],
  ['Rules', (v) => v.rules?.map(ruleText).join('\n')],
];

/** @param {Version | undefined} before @param {Version} after */
function differences(before, after) {
  return h('dl', { class: 'changes' }, aspects.map(([label, read]) => {
    const was = (before && read(before)) || '';
    const is = read(after) || '';
    return was !== is && [h('dt', {}, label), h('dd', {}, was && h('del', {}, was), is && h('ins', {}, is))];
  }));
}

/** @param {Version | undefined} before @param {Version} after */
function deed(before, after) {
  if (after.unreadable) return 'Written with a newer release';
  if (after.deleted) return after.erased ? 'Erased' : 'Deleted';
  if (!before) return 'Created';
  return before.deleted ? 'Restored' : 'Edited';
}

/** @param {Context} context @param {Version} current @param {Version} old */
function askToRevert(context, current, old) {
  const reason = reasonInput();
  ask({
    title: `Revert to version ${old.version}?`,
    content: [h('p', {}, 'Its target, options and password come back as a new version.'), differences(current, old), field('Reason', reason)],
    verb: 'Revert the link',
    submit: () => changeLink('POST', current, { below: '/revert', body: { version: old.version, reason: reason.value } }),
    done: () => context.reload().then(() => toast('Reverted')),
  });
}

/** @param {Context} context @param {Version[]} versions */
export function historyList(context, versions) {
  const current = versions[versions.length - 1];
  const items = versions.map((version, i) => {
    const revertible = can(context.session, 'write') && !version.deleted && !version.unreadable;
    return h('li', {},
      h('span', { class: 'version' }, `v${version.version}`),
      h('p', {}, h('b', {}, deed(versions[i - 1], version)), h('span', { class: 'muted' }, version.updated_by && ` by ${version.updated_by}`, ' · ', ago(version.updated_at))),
      version === current ? badge('Current') : revertible && rowButton('Revert to this', `version, ${version.version}`, () => askToRevert(context, current, version)),
      version.reason && h('q', {}, version.reason),
      !version.deleted && !version.unreadable && differences(versions[i - 1], version));
  });
  return h('div', { class: 'card flush' }, folded(h('ol', { class: 'history' }), items.reverse(), { shown: 20 }));
}
