// The searchable list of links.

/** @import {Link} from '../types.js' */
/** @import {Context} from '../routes.js' */
import { request } from '../api.js';
import { can } from '../scopes.js';
import { copyButton } from '../ui/copy.js';
import { fill, h } from '../ui/dom.js';
import { exactInput } from '../ui/form.js';
import { ago, counted, number, withoutScheme } from '../ui/format.js';
import { icon } from '../ui/icons.js';
import { empty, failure } from '../ui/states.js';
import { linkPage } from './address.js';
import { marks, shortName } from './labels.js';

const pageSize = 25;
const typingPause = 200;

/** @param {Link} link */
function row(link) {
  const { clicks } = link; // absent while the control cannot read its counts
  return h('li', {},
    h('div', { class: 'grow' },
      h('div', { class: 'row wrap' }, h('a', { class: 'name', href: linkPage(link) }, shortName(link)), marks(link)),
      h('div', { class: 'clip muted' }, link.title && h('bdi', { class: 'title' }, link.title), withoutScheme(link.url))),
    h('span', { class: 'when muted' }, ago(link.created_at)),
    clicks !== undefined && h('span', { class: 'clicks' }, h('b', {}, number(clicks)), h('small', {}, clicks === 1 ? ' click' : ' clicks')),
    copyButton(link.short_url, withoutScheme(link.short_url), 'icon'));
}

/** @param {Context} context @param {string} text @param {string} tag */
function nothingFound({ session }, text, tag) {
  if (!text && !tag) {
    return empty('No links yet', can(session, 'create') ? 'Paste a URL above and press Enter to make the first.' : 'Links appear here as others make them.');
  }
  // Deleted links are in no listing, and a pasted short URL is in no link's text.
  const [, domain = '', code] = text.match(/^(?:(?:https?:\/\/)?([^\s/:]+)(?::\d+)?\/)?([^\s/.][^\s/]*)$/) ?? [];
  return empty('No link matches', 'Search looks in codes, targets and titles, and leaves deleted links out. A tag must match in full.',
    code && h('a', { class: 'button', href: linkPage({ code, domain }) }, h('span', { class: 'clip' }, `Open the link ${withoutScheme(text)}`)));
}

/** @param {Context} context */
export function linkList(context) {
  const search = exactInput('q', { type: 'search', value: context.params.get('q') ?? '', placeholder: 'Search', 'aria-label': 'Search links', 'aria-keyshortcuts': '/', maxlength: 500 });
  const tag = exactInput('tag', { type: 'search', value: context.params.get('tag') ?? '', placeholder: 'Tag', 'aria-label': 'Only links with this tag', maxlength: 64 });
  const list = h('ul', { class: 'links' });
  const foot = h('div', { class: 'foot' });
  const body = h('div', { class: 'card flush' }, list, foot);
  const spoken = h('p', { class: 'unseen', role: 'status' });
  let current = new AbortController();
  let typing = 0;

  /** Shows the first page, or with a cursor adds one. @param {string} [cursor] */
  async function load(cursor = '') {
    current.abort();
    const { signal } = (current = new AbortController());
    const filter = { q: search.value.trim(), tag: tag.value.trim() };
    body.ariaBusy = 'true';
    try {
      /** @type {{links: Link[], next_cursor: string}} */
      let page = { links: [], next_cursor: cursor };
      do { // a search examines only so many links in a call, so an empty page need not be the last
        page = await request('GET', '/links', { query: { ...filter, clicks: true, limit: pageSize, cursor: page.next_cursor }, signal });
      } while (page.links.length === 0 && page.next_cursor);
      const rows = page.links.map(row);
      if (cursor) list.append(...rows);
      else fill(list, rows);
      if (cursor) rows[0]?.querySelector('a')?.focus({ preventScroll: true });
      fill(spoken, `${counted(list.children.length, 'link')} shown`);
      fill(foot,
        list.children.length === 0 && nothingFound(context, filter.q, filter.tag),
        page.next_cursor && h('button', { class: 'quiet', onclick: () => body.ariaBusy || load(page.next_cursor) }, 'Show more'));
    } catch (error) {
      if (signal.aborted) return;
      if (!cursor) fill(list);
      fill(foot, failure(error, () => load(cursor)));
    }
    body.ariaBusy = null;
  }

  for (const control of [search, tag]) {
    control.addEventListener('input', () => {
      context.remember(control.name, control.value.trim());
      body.ariaBusy = 'true';
      clearTimeout(typing);
      typing = setTimeout(load, typingPause);
    });
  }
  addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.ctrlKey || event.metaKey || document.activeElement?.matches('input, select')) return;
    event.preventDefault();
    search.focus();
  }, { signal: context.signal });
  context.signal.addEventListener('abort', () => {
    clearTimeout(typing);
    current.abort();
  });

  load();
  return {
    refresh: () => load(),
    element: h('section', { class: 'stack' },
      h('div', { class: 'list-head' },
        h('h2', {}, can(context.session, 'read') ? 'All links' : 'Your links'),
        h('div', { class: 'filters', role: 'search' }, h('div', { class: 'search' }, icon('search'), search), tag)),
      body, spoken),
  };
}
