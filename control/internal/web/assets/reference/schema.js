// Draws the JSON schemas of an OpenAPI document.

/** @import {Child} from '../ui/dom.js' */
import { fill, h } from '../ui/dom.js';
import { number } from '../ui/format.js';

/**
 * @typedef {{
 *   $ref?: string, type?: string | string[], format?: string, description?: string, items?: Schema,
 *   properties?: Record<string, Schema>, required?: string[], enum?: (string | number)[], default?: string | number | boolean,
 *   minimum?: number, maximum?: number, maxLength?: number, maxItems?: number
 * }} Schema
 * @typedef {Record<string, Schema>} Schemas The document's named schemas.
 * @typedef {{name: string, schema: Schema, required?: boolean, description?: string, in?: string}} Field
 */

/** @param {Schema} schema */
const nameOf = (schema) => schema.$ref?.split('/').pop();

/** @param {Schema} schema @returns {string} */
export function typeName(schema) {
  if (schema.items) return `${typeName(schema.items)}[]`;
  return nameOf(schema) ?? (schema.format === 'date-time' ? 'time' : [schema.type ?? 'any'].flat().join(' or '));
}

/** @param {Schema} schema */
function limits(schema) {
  const values = (schema.items ?? schema).enum;
  return [
    values && `One of ${values.join(', ')}.`,
    schema.maximum !== undefined && `From ${number(schema.minimum ?? 0)} to ${number(schema.maximum)}.`,
    schema.maxLength && `Up to ${number(schema.maxLength)} characters.`,
    schema.maxItems && `Up to ${number(schema.maxItems)} items.`,
    schema.default !== undefined && `The default is ${schema.default}.`,
  ].filter(Boolean).join(' ');
}

/** A fold whose content is made when it opens, so that a schema may hold itself. @param {string} look @param {Child} summary @param {() => Child} content */
export function lazyFold(look, summary, content) {
  const body = h('div', { class: 'stack' });
  const fold = h('details', { class: look }, h('summary', {}, summary), body);
  fold.addEventListener('toggle', () => fill(body, content()), { once: true });
  return fold;
}

/** @param {Field[]} fields @param {Schemas} schemas @returns {HTMLElement} */
export function fieldList(fields, schemas) {
  return h('dl', { class: 'schema' }, fields.map(({ name, schema, required, description, in: place }) => {
    const inner = schema.items ?? schema;
    return h('div', {},
      h('dt', {}, h('code', {}, name), h('small', {}, [typeName(schema), place, required && 'required'].filter(Boolean).join(' · '))),
      h('dd', {}, description ?? schema.description, ' ', h('span', { class: 'muted' }, limits(schema)),
        inner.$ref && lazyFold('nested', `Fields of ${nameOf(inner)}`, () => properties(inner, schemas))));
  }));
}

/** @param {Schema} schema @param {Schemas} schemas */
export function properties(schema, schemas) {
  const { properties: all = {}, required = [] } = schemas[nameOf(schema) ?? ''] ?? schema;
  const fields = Object.entries(all).map(([name, each]) => ({ name, schema: each, required: required.includes(name) }));
  return fieldList(fields.sort((a, b) => Number(b.required) - Number(a.required)), schemas);
}
