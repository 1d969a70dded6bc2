import { maskCurlCredentials } from './curl.ts';
import { claimsOpenApi, withoutExampleCredentials } from './openapi-document.ts';

const PDF = 'data:application/pdf;base64,';

async function readEntry(entry: string): Promise<string> {
  // A description's examples are not the user's secrets.
  if (claimsOpenApi(entry)) return withoutExampleCredentials(entry);
  if (!entry.startsWith(PDF)) return maskCurlCredentials(entry);
  const { readPage } = await import('./read-page.ts');
  const body = Buffer.from(entry.slice(PDF.length), 'base64');
  return (await readPage({ url: '', headers: { 'content-type': 'application/pdf' }, body })).text;
}

/** What a user pasted or uploaded, as text that may be stored. This runs on a background thread. */
export function readPasted(entries: string[]): Promise<string[]> {
  return Promise.all(entries.map(readEntry));
}
