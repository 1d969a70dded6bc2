import { dropCredentials } from '../../infra/credential-patterns.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import { readDescription, type Description } from '../openapi/description.ts';

const DECLARATION = /(?:^\uFEFF?|[{,]\s*)["']?(?:openapi|swagger)["']?\s*:\s*["']?[23]/m;
const STARTS_AS_DATA = /^(?:\s*(?:#.*|---|%YAML.*)\r?\n)*\s*(?:\{|["']?[\w-]+["']?:\s)/;

function externalReference(value: unknown): string | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [key, item] of Object.entries(value)) {
    if (key === '$ref' && typeof item === 'string' && !item.startsWith('#')) return item;
    // Examples and extensions are data, and nothing is built from them.
    const found = /^(?:examples?$|x-)/.test(key) ? undefined : externalReference(item);
    if (found) return found;
  }
  return undefined;
}

/** A Markdown page may begin like YAML and quote a description, but only it has fences in its first column. */
export function claimsOpenApi(text: string): boolean {
  return STARTS_AS_DATA.test(text.slice(0, 20_000)) && DECLARATION.test(text) && !/^```/m.test(text);
}

/** The usual mark's brackets would begin a list in YAML. */
export function withoutExampleCredentials(description: string): string {
  return dropCredentials(description).replaceAll('[credential]', 'REDACTED');
}

/** The text as an OpenAPI description, or nothing if it does not claim to be one. */
export function asDescription(text: string, url?: string): Description | undefined {
  if (!claimsOpenApi(text)) return undefined;
  let description: Description;
  try {
    description = readDescription(text, url);
  } catch (error) {
    if (!(error instanceof TenonError)) throw error;
    throw new TenonError(
      error.code === 'LIMIT_EXCEEDED' ? 'DOCUMENTATION_LIMIT' : 'DOCUMENTATION_FORMAT',
      error.message,
    );
  }
  const reference = externalReference(description.root);
  if (!reference) return description;
  const message = `The OpenAPI file refers to another file, ${reference.slice(0, 200)}. Bundle it into one.`;
  throw new TenonError('DOCUMENTATION_FORMAT', message);
}
