const LONGEST_URL = 64 * 1024;

/** These run on the thread that all runs share, so none may take long. */
function refuseLong(...texts: (string | undefined)[]): void {
  if (texts.some((text) => (text?.length ?? 0) > LONGEST_URL))
    throw new RangeError('A URL or query to parse may have at most 65,536 characters.');
}

/** Standards that are too large to repeat inside an isolate. Each is a pure function of plain data. */
const natives = {
  /** The parts of a URL, after changing one of them if asked. */
  url(href: string, base?: string, part?: string, value?: string): Record<UrlPart, string> {
    refuseLong(href, base, value);
    const url = new URL(href, base);
    if (URL_PARTS.includes(part as UrlPart)) Reflect.set(url, part!, value);
    return Object.fromEntries(URL_PARTS.map((name) => [name, url[name]])) as Record<UrlPart, string>;
  },
  parseQuery(query: string): string {
    refuseLong(query);
    return JSON.stringify([...new URLSearchParams(query)]);
  },
  writeQuery: (pairs: string): string => new URLSearchParams(JSON.parse(pairs)).toString(),
  encodingOf: (label: string): string => new TextDecoder(label).encoding,
  encode: (text: string): Uint8Array => new TextEncoder().encode(text),
  decode: (bytes: Uint8Array, label: string, fatal: boolean, ignoreBOM: boolean, stream: boolean): string =>
    new TextDecoder(label, { fatal, ignoreBOM }).decode(bytes, { stream }),
  atob,
  btoa,
  randomUUID: (): string => crypto.randomUUID(),
  randomBytes: (length: number): Uint8Array =>
    crypto.getRandomValues(new Uint8Array(Math.min(length, 65_536))),
};

const URL_PARTS = [
  'href',
  'origin',
  'protocol',
  'username',
  'password',
  'host',
  'hostname',
  'port',
  'pathname',
  'search',
  'hash',
] as const;

export type UrlPart = (typeof URL_PARTS)[number];
type Natives = typeof natives;

/** How code inside an isolate calls one. */
export type Native = <Name extends keyof Natives>(
  name: Name,
  ...args: Parameters<Natives[Name]>
) => ReturnType<Natives[Name]>;

export type NativeResult = { value: unknown } | { name: string; message: string };

/** An error goes back as data, since its stack would show the host's files. */
export function callNative(name: keyof Natives, ...args: unknown[]): NativeResult {
  try {
    return { value: Reflect.apply(natives[name], undefined, args) };
  } catch (error) {
    return { name: (error as Error).name, message: (error as Error).message };
  }
}
