import { withoutFence } from '../openapi/parse.ts';
import { maskCurlCredentials } from './curl.ts';
import { claimsOpenApi, withoutExampleCredentials } from './openapi-document.ts';

const UPLOAD = /^data:([^,]{0,500});base64,/;

async function readEntry(entry: string): Promise<string> {
  const unfenced = withoutFence(entry);
  // A description's examples are not the user's secrets.
  if (claimsOpenApi(unfenced)) return withoutExampleCredentials(unfenced);
  const [start, type] = UPLOAD.exec(entry) ?? [];
  if (!start) return maskCurlCredentials(entry);
  const { readPage } = await import('./read-page.ts');
  const body = Buffer.from(entry.slice(start.length), 'base64');
  return maskCurlCredentials((await readPage({ url: '', headers: { 'content-type': type! }, body })).text);
}

/** What a user pasted or uploaded, as text that may be stored. This runs on a background thread. */
export function readPasted(entries: string[]): Promise<string[]> {
  return Promise.all(entries.map(readEntry));
}
