import { TenonError } from '../../sdk/contracts/error.ts';
import { stringifyJson } from '../../sdk/contracts/json.ts';
import { convertDescription, type Conversion, type ConvertOptions } from '../openapi/convert.ts';
import type { Description } from '../openapi/description.ts';
import { listOperations, type ApiOperation } from '../openapi/operations.ts';
import { titleOf } from '../openapi/tool.ts';
import { describeCurlCommands } from './curl.ts';
import { asDescription } from './openapi-document.ts';
import { excerptOf } from './openapi-excerpt.ts';
import { splitSections, type Section } from './sections.ts';

// Everything here parses whole documents, and so runs on a background thread.

/** Up to this much, a model reads everything, and no sections are selected. */
const WHOLE_CHARACTERS = 60_000;
const SHORT_DOCUMENT = 8000;
const ABOUT_SIGN_IN = /auth(?!ors?\b)|\btokens?\b|log-?in|api[-_ ]?keys?|signature|signing|base url|אימות/i;
const SIGN_IN_PATH = /\/(?:oauth2?|auth\w{0,10}(?<!authors?)|login|access[-_]?token|token)(?:\/|$)/i;
const TOKEN_PATH =
  /(?:^[^{]*\/(?:[\w-]*tokens?|log[-_]?in|sign[-_]?in|authenticate)|^(?:\/api)?(?:\/v[\d.]+)?\/sessions?)\/?$/i;
const MAX_SIGN_IN_OPERATIONS = 20;
const MAX_SIGN_IN_SECTIONS = 6;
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
  /** Whether a model chose these parts of it. */
  isExcerpt?: true;
}

/** A pasted description that is cut short, or refers to other files, is still text that a model can read. */
function usableDescription({ text, url }: Document): Description | undefined {
  try {
    return asDescription(text, url);
  } catch (error) {
    if (!(error instanceof TenonError)) throw error;
    return undefined;
  }
}

/** Those that issue a token come first, since a large API may have many more about accounts and passwords. */
function signInOperations(operations: ApiOperation[]): ApiOperation[] {
  const rank = ({ path }: ApiOperation): number =>
    2 * Number(TOKEN_PATH.test(path)) + Number(SIGN_IN_PATH.test(path));
  return operations
    .filter(rank)
    .toSorted((left, right) => rank(right) - rank(left))
    .slice(0, MAX_SIGN_IN_OPERATIONS);
}

/** One line for each section or operation that a model may select, or nothing when all of it fits. */
export function listSections(documents: Document[]): string[] {
  if (documents.reduce((sum, { text }) => sum + text.length, 0) <= WHOLE_CHARACTERS) return [];
  return documents.flatMap(({ text, url }, index) => {
    if (text.length <= SHORT_DOCUMENT) return [];
    const description = usableDescription({ text, url });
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

function readOne({ text, url }: Document, isChosen: (id: string | number) => boolean): Reading {
  const description = usableDescription({ text, url });
  if (description) {
    const all = listOperations(description);
    const signIn = new Set(signInOperations(all));
    const operations = all.filter((operation) => isChosen(operation.id) || signIn.has(operation));
    return {
      url,
      text: excerptOf(description, operations),
      imported: describeImport(description, operations),
    };
  }
  let signInSections = 0;
  const isKept = ({ title }: Section, position: number): boolean =>
    position === 0 ||
    isChosen(position) ||
    (ABOUT_SIGN_IN.test(title) && ++signInSections <= MAX_SIGN_IN_SECTIONS);
  const kept = splitSections(text)
    .map((section, position) => (isKept(section, position) ? section.text : '\0'))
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
    if (!selected || document.text.length <= SHORT_DOCUMENT) return readOne(document, () => true);
    return { ...readOne(document, (id) => chosen.has(`${index}:${id}`)), isExcerpt: true };
  });
}

export function importOperations({
  text,
  url,
  ...options
}: Document & ConvertOptions): Omit<Conversion, 'tools'> {
  const description = usableDescription({ text, url });
  if (!description) throw new TenonError('INVALID_DESCRIPTION', 'That document is not a whole OpenAPI file.');
  const { artifact, skipped, notes } = convertDescription(description, options);
  return { artifact, skipped, notes };
}
