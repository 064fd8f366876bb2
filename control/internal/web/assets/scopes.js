/** @import {Scope, Session} from './types.js' */

/**
 * Reports whether the key has one of the scopes. This only decides what is shown; the API enforces them.
 * @param {Session} session @param {...Scope} scopes
 */
export const can = (session, ...scopes) => session.scopes.some((held) => held === 'admin' || scopes.includes(held));
