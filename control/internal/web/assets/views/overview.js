/** @import {Overview, TagTotal} from '../types.js' */
/** @import {Context} from '../routes.js' */
/** @import {Fold} from '../ui/parts.js' */
import { apiURL, listAll, queryString } from '../api.js';
import { linkPage, tagPage } from '../links/address.js';
import { shortName } from '../links/labels.js';
import { can } from '../scopes.js';
import { firstLines, ranking } from '../stats/breakdowns.js';
import { statsPanel, total } from '../stats/panel.js';
import { download } from '../ui/buttons.js';
import { h } from '../ui/dom.js';
import { counted } from '../ui/format.js';
import { card, heading } from '../ui/parts.js';
import { later } from '../ui/states.js';

/** @param {Overview} stats @param {Fold} fold */
function topLinks({ top }, fold) {
  const lines = top.map((link) => ({
    label: [h('a', { href: linkPage(link) }, shortName(link)), link.title && h('bdi', { class: 'aside muted' }, link.title)],
    clicks: link.clicks,
  }));
  return card('Top links', lines.length ? ranking(lines, fold) : h('p', { class: 'muted' }, 'The most followed links will be listed here.'));
}

/** @param {AbortSignal} signal */
async function tagTotals(signal) {
  /** @type {TagTotal[]} */
  const tags = await listAll('/stats/tags', 'tags', { query: { limit: 1000 }, signal });
  if (tags.length === 0) return h('p', { class: 'muted' }, 'Give links a tag, and their clicks are added up here.');
  return ranking(tags.sort((a, b) => b.clicks - a.clicks).map(({ tag, links, clicks }) => ({
    label: [h('a', { href: `#/overview${queryString({ tag })}` }, tag), h('span', { class: 'aside muted' }, counted(links, 'link'))],
    clicks,
  })), firstLines());
}

/** @param {Context} context */
export function overview(context) {
  const { session, signal } = context;
  const tag = context.params.get('tag') ?? '';
  const tags = !tag && can(session, 'read') && !session.domain && card('Tags', later(() => tagTotals(signal)));
  const topFold = firstLines();
  const about = tag
    ? ['Clicks on the ', h('a', { href: tagPage(tag) }, `links tagged ${tag}`), '. ', h('a', { href: '#/overview' }, 'Show all')]
    : `Clicks on ${can(session, 'read') ? 'all links' : 'your links'}${session.domain ? ` of the domain ${session.domain}` : ''}.`;
  return [
    heading('Overview', about, download('Clicks by link, as CSV', apiURL('/stats/links.csv', { tag }), 'links.csv')),
    statsPanel(context, {
      path: '/stats',
      query: { tag },
      shownOnly: { top: 50 },
      period: '30d',
      seconds: 30,
      totals: (/** @type {Overview} */ stats) => total('Links', stats.links),
      extra: (stats) => [
        stats.dropped > 0 && h('p', { class: 'notice warn' }, `Edges had no room for ${counted(stats.dropped, 'click')}, which these figures leave out.`),
        h('div', { class: 'pair' }, topLinks(stats, topFold), tags),
      ],
    }),
  ];
}
