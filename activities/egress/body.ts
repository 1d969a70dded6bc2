import { promisify } from 'node:util';
import { brotliDecompress, gunzip, inflate, inflateRaw, zstdDecompress } from 'node:zlib';
import { formatBytes } from '../../sdk/contracts/limits.ts';
import { EgressError } from './error.ts';

type Decompress = (bytes: Buffer, options: { maxOutputLength: number }) => Promise<Buffer>;

/** Some servers leave out zlib's header, whose first byte ends in 8. */
const inflateEither: Decompress = (bytes, options) =>
  promisify((bytes[0]! & 0x0f) === 8 ? inflate : inflateRaw)(bytes, options);

/** Node reads one frame, and is silent if that is cut short. An unfinished frame gives itself away by taking an extra byte. */
const unzstdWhole: Decompress = async (bytes, options) => {
  const padded = Buffer.concat([bytes], bytes.length + 1);
  const read: unknown = await promisify(zstdDecompress)(padded, { ...options, info: true });
  const { buffer, engine } = read as { buffer: Buffer; engine: { bytesWritten: number } };
  if (engine.bytesWritten !== bytes.length) throw new Error('This is not one whole frame.');
  return buffer;
};

const decompressors = new Map<string, Decompress>([
  ['gzip', promisify(gunzip)],
  ['x-gzip', promisify(gunzip)],
  ['deflate', inflateEither],
  ['br', promisify(brotliDecompress)],
  ['zstd', unzstdWhole],
]);

const MAX_ENCODINGS = 3;

export function tooLarge(maxBytes: number): EgressError {
  return new EgressError('too_large', `The reply is larger than the limit of ${formatBytes(maxBytes)}.`);
}

/** Undoes a Content-Encoding. As in browsers, a name that is no compression is passed over. */
export async function decompress(bytes: Buffer, contentEncoding: string, maxBytes: number): Promise<Buffer> {
  const steps = contentEncoding
    .split(',')
    .flatMap((name) => decompressors.get(name.trim().toLowerCase()) ?? []);
  if (steps.length > MAX_ENCODINGS)
    throw new EgressError('unreadable', 'The reply is compressed too many times.');
  let body = bytes;
  for (const step of steps.toReversed()) {
    body = await step(body, { maxOutputLength: maxBytes }).catch((error: { code?: string }) => {
      if (error.code === 'ERR_BUFFER_TOO_LARGE') throw tooLarge(maxBytes);
      throw new EgressError('unreadable', 'The reply does not match its Content-Encoding.');
    });
  }
  return body;
}

const MARKS = { 'utf-8': '\xef\xbb\xbf', 'utf-16le': '\xff\xfe', 'utf-16be': '\xfe\xff' };

/** A reply as text. Its byte-order mark outranks its header, and that an XML declaration (RFC 7303). */
export function responseText({ headers, body }: { headers: Record<string, string>; body: Buffer }): string {
  const start = body.toString('latin1', 0, 100);
  const charset =
    Object.entries(MARKS).find(([, mark]) => start.startsWith(mark))?.[0] ??
    /;\s*charset="?([\w.:-]+)/i.exec(headers['content-type'] ?? '')?.[1] ??
    // A declaration that can be read this way is not in UTF-16, whatever it says.
    /^<\?xml [^>]*encoding=["'](?!utf-16)([\w.:-]+)/i.exec(start)?.[1];
  try {
    return new TextDecoder(charset).decode(body);
  } catch {
    throw new EgressError('unreadable', 'The reply declares a charset that does not exist.');
  }
}
