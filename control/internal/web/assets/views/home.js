/** @import {Context} from '../routes.js' */
import { listAll } from '../api.js';
import { createForm } from '../links/create.js';
import { linkList } from '../links/list.js';
import { can } from '../scopes.js';
import { h } from '../ui/dom.js';

/** @param {Context} context */
export async function home(context) {
  const list = linkList(context);
  if (!can(context.session, 'create')) return [h('h1', {}, 'Links'), list.element];
  const domains = await listAll('/domains', 'domains', { signal: context.signal });
  return [h('div', { class: 'stack' }, h('h1', {}, 'Shorten a link'), createForm(domains, list.refresh)), list.element];
}
