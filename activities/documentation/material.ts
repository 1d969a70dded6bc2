import { TenonError } from '../../sdk/contracts/error.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import { convertDescription, type Conversion, type ConvertOptions } from '../openapi/convert.ts';
import type { Description } from '../openapi/description.ts';
import { listOperations, type ApiOperation } from '../openapi/operations.ts';
import { titleOf } from '../openapi/tool.ts';
import { describeCurlCommands } from './curl.ts';
import { asDescription } from './openapi-document.ts';
import { excerptOf } from './openapi-excerpt.ts';
import { splitSections } from './sections.ts';

// Everything here parses whole documents, and so runs on a background thread.

/** Up to this much, a model reads everything, and no sections are selected. */
const WHOLE_CHARACTERS = 60_000;
const SHORT_DOCUMENT = 8000;
const ABOUT_SIGN_IN = /auth(?!ors?\b)|\btokens?\b|log-?in|api[-_ ]?keys?|signature|signing|base url|אימות/i;
const SIGN_IN_PATH = /\/(?:oauth2?|auth\w{0,10}(?<!authors?)|login|access[-_]?token|token)(?:\/|$)/i;
const MAX_SIGN_IN_PARTS = 6;
const STAND_IN_SERVER = 'https://server.example';

export interface Document {
  text: string;
  url?: string;
}

/** What the planner, coder and reviewer see of one document. */
export interface Reading {
  text: string;
  url?: string;
  /** For an OpenAPI file: what the importer makes of the operations in `text`. */
  imported?: string;
}

/** One line for each section or operation that a model may select, or nothing when all of it fits. */
export function listSections(documents: Document[]): string[] {
  if (documents.reduce((sum, { text }) => sum + text.length, 0) <= WHOLE_CHARACTERS) return [];
  return documents.flatMap(({ text, url }, index) => {
    if (text.length <= SHORT_DOCUMENT) return [];
    const description = asDescription(text, url);
    if (description) {
      return listOperations(description).map(
        (operation) =>
          `${index}:${operation.id} ${operation.method} ${operation.path} ${titleOf(operation).slice(0, 80)}`,
      );
    }
    return splitSections(text).map(
      ({ title, text: body }, position) =>
        `${index}:${position} ${title.slice(0, 120)} | ${body.slice(0, 160).replaceAll(/\s+/g, ' ')}`,
    );
  });
}

function describeImport(description: Description, operations: ApiOperation[], baseUrl?: string): string {
  try {
    const options = { extensionKey: 'preview', operations: operations.map(({ id }) => id), baseUrl };
    const { artifact, skipped } = convertDescription(description, options);
    const { network, setupSchema, tokenExchanges, oauth, resources } = artifact;
    const inputs = resources.map(({ key, inputSchema }) => stringifyJson({ operation: key, inputSchema }));
    return [stringifyJson({ network, setupSchema, tokenExchanges, oauth, skipped }), ...inputs].join('\n');
  } catch (error) {
    if (!(error instanceof TenonError)) throw error;
    if (baseUrl) return error.message;
    // A file that names no server still has inputs and credentials to plan with.
    const preview = describeImport(description, operations, STAND_IN_SERVER);
    return `${error.message}\nWith the made-up baseUrl ${STAND_IN_SERVER}:\n${preview}`;
  }
}

function readOne({ text, url }: Document, isChosen?: (id: string | number) => boolean): Reading {
  const description = asDescription(text, url);
  let signInParts = 0;
  const isKept = (id: string | number, isAboutSignIn: boolean): boolean =>
    !isChosen || isChosen(id) || (isAboutSignIn && ++signInParts <= MAX_SIGN_IN_PARTS);
  if (description) {
    const operations = listOperations(description).filter(({ id, path }) =>
      isKept(id, SIGN_IN_PATH.test(path)),
    );
    return {
      url,
      text: excerptOf(description, operations),
      imported: describeImport(description, operations),
    };
  }
  const kept = splitSections(text)
    .map((section, position) =>
      position === 0 || isKept(position, ABOUT_SIGN_IN.test(section.title)) ? section.text : '\0',
    )
    .join('')
    .replaceAll(/\0+/g, '\n[…]\n');
  const requests = describeCurlCommands(kept).slice(0, 20);
  return {
    url,
    text: [kept, ...requests.map((request) => `A curl command above sends:\n${request}`)].join('\n\n'),
  };
}

/** `selected` holds ids from `listSections`. What explains signing in is kept whether or not it was selected. */
export function readSections({
  documents,
  selected,
}: {
  documents: Document[];
  selected?: string[];
}): Reading[] {
  const chosen = new Set(selected);
  return documents.map((document, index) => {
    const isWhole = !selected || document.text.length <= SHORT_DOCUMENT;
    return readOne(document, isWhole ? undefined : (id) => chosen.has(`${index}:${id}`));
  });
}

export function importOperations({
  text,
  url,
  ...options
}: Document & ConvertOptions): Omit<Conversion, 'tools'> {
  const description = asDescription(text, url);
  if (!description) throw new TenonError('INVALID_DESCRIPTION', 'That document is not an OpenAPI file.');
  const { artifact, skipped, notes } = convertDescription(description, options);
  return { artifact, skipped, notes };
}
