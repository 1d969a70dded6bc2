import type { ParameterStyle } from '../../sdk/contracts/http-request.ts';
import { stringifyJson, type Json } from '../../sdk/contracts/json.ts';
import { invalidRequest } from './failure.ts';

export type Pair = [name: string, value: string];
export type Fields = Record<string, Json>;
export type Styles = Record<string, ParameterStyle>;
type Encode = (text: string) => string;

const DELIMITERS: Record<string, string> = { spaceDelimited: ' ', pipeDelimited: '|', tabDelimited: '\t' };

/** Leaves only RFC 3986's unreserved characters, which is also what request signatures expect. */
export function percentEncode(text: string): string {
  return encodeURIComponent(text.toWellFormed()).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

export function isFields(value: Json | undefined): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function toText(value: Json): string {
  return typeof value === 'string' ? value : stringifyJson(value);
}

export function presentEntries(fields: Fields): [string, Json][] {
  return Object.entries(fields).filter(([, value]) => value !== null);
}

export function styleOf(styles: Styles | undefined, name: string): ParameterStyle | undefined {
  return styles && Object.hasOwn(styles, name) ? styles[name] : undefined;
}

/** A value as a list: an array's items, or an object's names and values. */
function itemsOf(value: Json, explode: boolean, encode: Encode): string[] {
  if (!isFields(value)) return [value].flat().flatMap((item) => (item === null ? [] : encode(toText(item))));
  const pairs = presentEntries(value).map(([name, item]) => [encode(name), encode(toText(item))]);
  return explode ? pairs.map((pair) => pair.join('=')) : pairs.flat();
}

function bracketPairs(name: string, value: Json): Pair[] {
  if (value === null) return [];
  if (isFields(value))
    return Object.entries(value).flatMap(([key, item]) => bracketPairs(`${name}[${key}]`, item));
  if (!Array.isArray(value)) return [[name, toText(value)]];
  // Without an index, a server cannot tell where one object ends and the next begins.
  const isIndexed = value.some((item) => typeof item === 'object' && item !== null);
  return value.flatMap((item, index) => bracketPairs(`${name}[${isIndexed ? index : ''}]`, item));
}

/** One query, cookie or form parameter, as encoded pairs. */
export function toPairs(name: string, value: Json, how: ParameterStyle | undefined, encode: Encode): Pair[] {
  const { style = 'form', explode = style === 'form' } = how ?? {};
  const encodePair = ([left, right]: Pair): Pair => [encode(left), encode(right)];
  if (style === 'json') return [encodePair([name, stringifyJson(value)])];
  if (style === 'deepObject') return bracketPairs(name, value).map(encodePair);
  if (explode && isFields(value)) {
    return presentEntries(value).flatMap(([key, item]) =>
      toPairs(key, item, isFields(item) ? { style: 'deepObject' } : undefined, encode),
    );
  }
  const items = itemsOf(value, false, encode);
  if (explode || items.length === 0) return items.map((item) => [encode(name), item]);
  return [[encode(name), items.join(style in DELIMITERS ? encode(DELIMITERS[style]!) : ',')]];
}

export function joinPairs(pairs: Pair[], separator = '&'): string {
  return pairs.map((pair) => pair.join('=')).join(separator);
}

export function serializeFields(fields: Fields, styles: Styles | undefined, encode: Encode): Pair[] {
  return presentEntries(fields).flatMap(([name, value]) =>
    toPairs(name, value, styleOf(styles, name), encode),
  );
}

/** One path or header parameter. */
export function expand(name: string, value: Json, how: ParameterStyle | undefined, encode: Encode): string {
  const { style = 'simple', explode = false } = how ?? {};
  if (style === 'json') return encode(stringifyJson(value));
  if (style === 'matrix') {
    const pairs = toPairs(name, value, { explode }, encode);
    return pairs.map(([left, right]) => (right ? `;${left}=${right}` : `;${left}`)).join('');
  }
  const items = itemsOf(value, explode, encode);
  if (style === 'label') return `.${items.join(explode ? '.' : ',')}`;
  return items.join(style in DELIMITERS ? encode(DELIMITERS[style]!) : ',');
}

/** Fills each `{name}` of a path. A value cannot climb, and only the style `segments` lets it go deeper. */
export function expandPath(template: string, fields: Fields, styles: Styles | undefined): string {
  return template.replace(/\{([^{}/]+)\}/g, (_match, name: string) => {
    const value = Object.hasOwn(fields, name) ? fields[name]! : null;
    const text = value === null ? '' : expand(name, value, styleOf(styles, name), percentEncode);
    if (!text) throw invalidRequest(`The path parameter "${name}" has no value.`);
    // Some servers decode an escaped slash before they resolve dots.
    if (text.split(/%2F|%5C/).some((part) => part === '.' || part === '..')) {
      throw invalidRequest(`The path parameter "${name}" may not be, or have a part that is, "." or "..".`);
    }
    return styleOf(styles, name)?.style === 'segments' ? text.replaceAll('%2F', '/') : text;
  });
}
