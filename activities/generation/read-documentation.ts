import type { Validation } from '../../sdk/contracts/draft.ts';
import { TenonError } from '../../sdk/contracts/error.ts';
import type { DocumentationSource } from '../../sdk/contracts/generation.ts';
import { parseJson } from '../../sdk/contracts/json.ts';
import { findLinks, looksLikeBaseUrl } from '../documentation/links.ts';
import { retrieve } from '../documentation/retrieve.ts';
import type { Snapshot } from '../documentation/types.ts';
import { isFaultCode, toFault } from './replies.ts';
import { defineStep, type Step } from './step.ts';
import type { Library, Turn } from './types.ts';

const MAX_LINKS = 3;

function urlsOf(sources: DocumentationSource[], status?: DocumentationSource['status']): Set<string> {
  return new Set(sources.filter((source) => !status || source.status === status).map(({ url }) => url));
}

/** New links, and those that failed before unless the user has now given something in their place. */
function linksToRead(turn: Turn, { documentation, sources }: Library): Set<string> {
  const linksIn = (texts: string[]): string[] => texts.flatMap((text) => findLinks(text, 'documentation'));
  const snapshots = new Set(sources.map(({ documentationIndex }) => documentationIndex));
  const waiting = new Set(linksIn(documentation.filter((_text, index) => !snapshots.has(index)))).difference(
    urlsOf(sources),
  );
  const given = [...linksIn(turn.documentation), ...findLinks(turn.messages.at(-1)!.content, 'message')];
  const isReplaced = given.length > 0 || turn.documentation.length > 0;
  return new Set([...waiting, ...(isReplaced ? given : urlsOf(sources, 'failed'))]).difference(
    urlsOf(sources, 'read'),
  );
}

async function readLink({ services, turn, signal }: Step, url: string): Promise<Snapshot[] | TenonError> {
  try {
    return await retrieve(services, url, turn.messages.at(-1)!.content, signal);
  } catch (error) {
    if (error instanceof TenonError && error.code === 'LIMIT_EXCEEDED')
      return new TenonError('DOCUMENTATION_LIMIT', error.message);
    if (error instanceof TenonError && isFaultCode(error.code)) return error;
    throw error;
  }
}

/** Asked where the API is, a user answers with its bare address, where there is usually nothing to read. */
function isAnsweredAddress({ session, messages }: Turn, url: string): boolean {
  const wasAsked =
    parseJson<Validation | null>(session.validation ?? 'null')?.code === 'CLARIFICATION_REQUIRED';
  return wasAsked && messages.at(-1)!.content.trim() === url && looksLikeBaseUrl(url);
}

/** Snapshots are only ever added, so that the indices in earlier quotes still hold. */
function record(library: Library, url: string, result: Snapshot[] | TenonError): void {
  const retrievedAt = new Date().toISOString();
  if (result instanceof TenonError) {
    library.sources.push({
      url,
      status: 'failed',
      retrievedAt,
      error: { code: result.code, message: result.message },
    });
    return;
  }
  for (const { url: sourceUrl, format, text } of result) {
    const known = library.documentation.indexOf(text);
    const documentationIndex = known === -1 ? library.documentation.push(text) - 1 : known;
    library.sources.push({ url, status: 'read', retrievedAt, sourceUrl, format, documentationIndex });
  }
}

export const readDocumentation = defineStep('documentation', async (step) => {
  const { services, turn } = step;
  const row = await services.db
    .selectFrom('authoringSessions')
    .select('documentation')
    .where('id', '=', turn.session.id)
    .executeTakeFirstOrThrow();
  const before = {
    documentation: parseJson<string[]>(row.documentation),
    sources: parseJson<DocumentationSource[]>(turn.session.sources),
  };
  const links = linksToRead(turn, before);
  const library: Library = {
    documentation: [...before.documentation, ...turn.documentation],
    sources: before.sources
      .filter(({ url }) => !links.has(url))
      .map((source) => (source.status === 'failed' ? { ...source, status: 'superseded' } : source)),
  };
  const count = links.size + urlsOf(library.sources, 'read').size;
  const tooMany =
    count > MAX_LINKS &&
    new TenonError(
      'DOCUMENTATION_LIMIT',
      `A session reads at most ${MAX_LINKS} links, and this makes ${count}.`,
    );
  const results = await Promise.all(
    [...links].map(async (url) => [url, tooMany || (await readLink(step, url))] as const),
  );
  for (const [url, result] of results) {
    if (!(result instanceof TenonError && isAnsweredAddress(turn, url))) record(library, url, result);
  }

  const issues = library.sources.flatMap(({ url, status, error }) =>
    status === 'failed' ? [{ path: url, ...error! }] : [],
  );
  const code = issues.map((issue) => issue.code).find(isFaultCode);
  return { product: library, fault: code && toFault(turn, 'documentation', code, issues) };
});
