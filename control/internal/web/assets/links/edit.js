// The form that changes a link.

/** @import {Link} from '../types.js' */
/** @import {Context} from '../routes.js' */
import { isProblem, request } from '../api.js';
import { h } from '../ui/dom.js';
import { field, form, input, urlInput } from '../ui/form.js';
import { toast } from '../ui/toast.js';
import { linkPath } from './address.js';
import { optionFields } from './options.js';

/**
 * Writes to a link, unless it has changed since it was shown.
 * @param {'POST' | 'PATCH' | 'DELETE'} method @param {Link} link
 * @param {{below?: string, body?: object, query?: import('../api.js').Query}} change
 */
export async function changeLink(method, link, { below, body, query }) {
  try {
    await request(method, linkPath(link, below), { query: { ...query, domain: link.domain }, version: link.version, body });
  } catch (error) {
    if (!isProblem(error, 'version-mismatch')) throw error;
    throw new Error('This link was changed after you opened it, so nothing was saved. Reload the page to see its newest version.');
  }
}

export const reasonInput = () => input('reason', { maxlength: 500, placeholder: 'Optional' });

/** @param {Context} context @param {Link} link */
export function editForm(context, link) {
  const url = urlInput('url', { value: link.url, required: true });
  const options = optionFields(link);
  const reason = reasonInput();

  async function submit() {
    const changes = { ...options.changes(), ...(url.value !== link.url && { url: url.value }) };
    if (Object.keys(changes).length === 0) return toast('Nothing has changed');
    await changeLink('PATCH', link, { body: { ...changes, reason: reason.value } });
    await context.reload();
    toast('Saved');
  }

  return form({ class: 'card stack', 'aria-label': 'Edit the link' }, submit, (error) => [
    field('Target', url),
    options.element,
    h('div', { class: 'save' }, error, field('Reason, for the history', reason), h('button', { class: 'primary' }, 'Save changes')),
  ]);
}
