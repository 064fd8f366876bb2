// Calls to the admin API.

export const prefix = '/api/v1';

/** Tells of `unauthenticated`, when the session has ended, and of `stale`, an answer that the log could not confirm. */
export const events = new EventTarget();

/** A refusal by the API, or with status 0 the lack of an answer. */
export class Problem extends Error {
  /** @param {number} status @param {string} type @param {string} detail */
  constructor(status, type, detail) {
    super(detail);
    this.status = status;
    this.type = type;
  }
}

/** @param {unknown} error @param {string} type */
export const isProblem = (error, type) => error instanceof Problem && error.type === type;

/** @typedef {Record<string, string | string[] | number | boolean | undefined>} Query */

/** Returns "?a=1&b=2", without the empty values. @param {Query} query */
export function queryString(query) {
  const pairs = Object.entries(query).filter(([, value]) => value).flatMap(([name, value]) => [value].flat().map((each) => [name, String(each)]));
  return pairs.length ? `?${new URLSearchParams(pairs)}` : '';
}

/** @param {string} path @param {Query} [query] */
export const apiURL = (path, query = {}) => prefix + path + queryString(query);

/**
 * @typedef {object} Call
 * @property {Query} [query]
 * @property {object} [body] Sent as JSON, unless it is a file.
 * @property {number} [version] The version that a link must still have.
 * @property {string} [key] An API key to use in place of the cookie.
 * @property {AbortSignal} [signal]
 */

/**
 * Returns the answer's JSON, or throws a Problem.
 * @template T
 * @param {'GET' | 'POST' | 'PATCH' | 'DELETE'} method @param {string} path @param {Call} [call]
 * @returns {Promise<T>}
 */
export async function request(method, path, call) {
  const response = await send(method, path, call);
  return response.status === 204 ? /** @type {T} */ (undefined) : response.json();
}

/**
 * Returns a successful answer, or throws a Problem.
 * @param {'GET' | 'POST' | 'PATCH' | 'DELETE'} method @param {string} path @param {Call} [call]
 */
export async function send(method, path, { query, body, version, key, signal } = {}) {
  const headers = new Headers({ 'Stride-Page': '1' });
  if (version) headers.set('If-Match', `"${version}"`);
  if (key) headers.set('Authorization', `Bearer ${key}`);
  if (body) headers.set('Content-Type', 'application/json');
  const response = await fetch(apiURL(path, query), { method, headers, signal, body: body instanceof Blob ? body : JSON.stringify(body) }).catch(() => {
    signal?.throwIfAborted();
    throw new Problem(0, 'no-answer', 'Stride does not answer. Check that it is running, and your connection.');
  });
  if (response.headers.has('Stride-Stale')) events.dispatchEvent(new Event('stale'));
  if (response.ok) return response;
  if (response.status === 401 && !key) events.dispatchEvent(new Event('unauthenticated'));
  const problem = await response.json().catch(() => ({})); // a proxy's error is not JSON
  throw new Problem(response.status, problem.type ?? 'unknown', problem.detail ?? `The server answered with status ${response.status}.`);
}

/**
 * Returns the items of every page of a listing.
 * @template T
 * @param {string} path @param {string} field The field that holds the items. @param {Call} [call]
 * @returns {Promise<T[]>}
 */
export async function listAll(path, field, call = {}) {
  /** @type {T[]} */
  const items = [];
  let cursor = '';
  do {
    /** @type {Record<string, T[]> & {next_cursor?: string}} */
    const page = await request('GET', path, { ...call, query: { ...call.query, cursor } });
    items.push(...page[field]);
    cursor = page.next_cursor ?? '';
  } while (cursor);
  return items;
}
