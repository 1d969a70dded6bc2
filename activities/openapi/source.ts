/** JavaScript that is written out as it is. Everything else from a description reaches code only as a literal. */
export class Code {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
const LINE_WIDTH = 100;

export function quote(text: string): string {
  return `'${JSON.stringify(text)
    .slice(1, -1)
    .replace(/\\.|'/g, (match) => ({ "'": "\\'", '\\"': '"' })[match] ?? match)}'`;
}

export function member(object: string, name: string): Code {
  return new Code(IDENTIFIER.test(name) ? `${object}.${name}` : `${object}[${quote(name)}]`);
}

export function propertyName(name: string): string {
  // Written plainly, this one name would set the object's prototype.
  if (name === '__proto__') return `[${quote(name)}]`;
  return IDENTIFIER.test(name) ? name : quote(name);
}

/** A value as source, on one line where it fits. Undefined properties are left out, and `more` are added as given. */
export function toSource(value: unknown, indent = '', more: string[] = []): string {
  if (value instanceof Code) return value.text;
  if (typeof value === 'string') return quote(value);
  if (typeof value !== 'object' || value === null) return String(value);
  const inner = `${indent}  `;
  const isList = Array.isArray(value);
  const items = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([name, item]) => (isList ? '' : `${propertyName(name)}: `) + toSource(item, inner))
    .concat(more);
  const line = isList ? `[${items.join(', ')}]` : `{ ${items.join(', ')} }`;
  if (indent.length > 2 && indent.length + line.length < LINE_WIDTH - 12 && !line.includes('\n')) return line;
  const lines = items.map((item) => `${inner}${item},\n`).join('');
  return isList ? `[\n${lines}${indent}]` : `{\n${lines}${indent}}`;
}
