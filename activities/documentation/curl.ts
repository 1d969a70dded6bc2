import { parse } from 'shell-quote';

/** From `curl` to the end of its line, across quotes and the line continuations of sh, cmd and PowerShell. */
const COMMAND =
  /\bcurl(?:\.exe)?[ \t]+(?=["'\\^`-]|https?:)(?:[\\^`][ \t]*\r?\n|\\.|'[^']{0,20000}'|"(?:\\[^]|[^"\\]){0,20000}"|[^\n`]){1,20000}/g;
const SECRET_NAME =
  /auth(?!ors?(?:\b|_))|api[-_]?key|^key$|secret|passw|cookie|session|signature|(?<!page|next|continuation|sync)(?<!(?:page|next)[-_])token/i;
const STAND_IN = /[<{[$…]|[Yy]our|[Ee]xample|xxx|\.{3}|^[A-Z_:]+$/;
const MASK = '[credential]';

const valueOptions: Record<string, string[]> = {
  method: ['-X', '--request'],
  header: ['-H', '--header'],
  data: ['-d', '--data', '--data-raw', '--data-binary', '--data-urlencode'],
  json: ['--json'],
  form: ['-F', '--form'],
  user: ['-u', '--user'],
  cookie: ['-b', '--cookie'],
  bearer: ['--oauth2-bearer'],
  url: ['--url'],
  other: [
    '-A',
    '--user-agent',
    '-e',
    '--referer',
    '-o',
    '--output',
    '-m',
    '--max-time',
    '-x',
    '--proxy',
    '--aws-sigv4',
  ],
};
const kinds = new Map(
  Object.entries(valueOptions).flatMap(([kind, names]) => names.map((name) => [name, kind])),
);

type Options = (kind: string) => string[];

/** Splits a command into its options. Variables stay as they are written, and nothing is run. */
function readOptions(command: string): Options {
  const line = command
    .replaceAll(/[\\^`][ \t]*\r?\n/g, ' ')
    .replaceAll(/[‘’]/g, "'")
    .replaceAll(/[“”]/g, '"')
    // An address is often pasted without the quotes that a shell would need.
    .replaceAll(/(?<=\s)https?:\/\/[^\s'"]+(?=\s|$)/g, (url) => url.replaceAll('&', '\\&'));
  const words = parse(line, (name) => `$${name}`)
    .slice(1)
    .flatMap((word) => (typeof word === 'string' ? word : 'pattern' in word ? word.pattern : []))
    .flatMap((word) => /^(-[XHdFub])([^]+)$/.exec(word)?.slice(1) ?? word);
  const found: [string, string][] = [];
  for (let index = 0; index < words.length; index++) {
    const [word, kind] = [words[index]!, kinds.get(words[index]!)];
    found.push(kind ? [kind, words[++index] ?? ''] : [/^https?:\/\//.test(word) ? 'url' : 'flag', word]);
  }
  return (wanted) => found.filter(([kind]) => kind === wanted).map(([, value]) => value);
}

function commandsIn(text: string): Options[] {
  return Array.from(text.matchAll(COMMAND)).flatMap(([command]) => {
    try {
      return [readOptions(command)];
    } catch {
      // A command that no shell could read is still there for the model, as text.
      return [];
    }
  });
}

export function withoutCurlCommands(text: string): string {
  return text.replace(COMMAND, 'curl');
}

function secretsOf(options: Options): string[] {
  const fields = ['url', 'data', 'json', 'form'].flatMap(options).join('&');
  const named = [
    ...options('header').map((header) => /^([^:]+):\s*(?:(?:Bearer|Basic|Token)\s+)?([^]*)$/i.exec(header)),
    ...fields.matchAll(/(?:^|[?&])([\w-]+)=([^&]*)/g),
    ...fields.matchAll(/"([\w-]+)"\s*:\s*"([^"]*)"/g),
  ];
  return [
    ...named.flatMap((match) => (match && SECRET_NAME.test(match[1]!) ? match[2]! : [])),
    // With no password, the user name is the key.
    ...options('user').map((user) => user.slice(user.indexOf(':') + 1) || user.slice(0, -1)),
    ...options('cookie'),
    ...options('bearer'),
  ].filter((value) => value.length >= 6 && !STAND_IN.test(value));
}

/** A command copied from a terminal or a browser holds live credentials, in no format that could be recognised. */
export function maskCurlCredentials(text: string): string {
  return text.replace(COMMAND, (command) => {
    const secrets = commandsIn(command)
      .flatMap(secretsOf)
      .toSorted((left, right) => right.length - left.length);
    return secrets.reduce((masked, secret) => masked.replaceAll(secret, MASK), command);
  });
}

function describe(options: Options): string {
  const [data, json, form, flags] = [
    options('data').join('&'),
    options('json').join(''),
    options('form'),
    options('flag'),
  ];
  const inQuery = flags.includes('-G') || flags.includes('--get');
  const body = inQuery ? '' : json || data || form.join('\n');
  const url = options('url')[0]!;
  const headers = options('header');
  const usualType = json
    ? 'application/json'
    : data
      ? 'application/x-www-form-urlencoded'
      : 'multipart/form-data';
  return [
    `${options('method')[0] ?? (body ? 'POST' : 'GET')} ${url}${inQuery && data ? (url.includes('?') ? '&' : '?') + data : ''}`,
    ...headers,
    ...options('user').map((user) => `Authorization: Basic (HTTP Basic of ${user})`),
    ...options('bearer').map((token) => `Authorization: Bearer ${token}`),
    ...options('cookie').map((cookie) => `Cookie: ${cookie}`),
    ...(body && !headers.some((header) => /^content-type:/i.test(header))
      ? [`Content-Type: ${usualType}`]
      : []),
    ...(body ? ['', body] : []),
  ].join('\n');
}

/** The request that each curl command sends, with what curl leaves unsaid: the method, encoding and scheme. */
export function describeCurlCommands(text: string): string[] {
  return commandsIn(text)
    .filter((options) => options('url').length > 0)
    .map(describe);
}
