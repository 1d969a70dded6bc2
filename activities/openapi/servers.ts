import { TenonError } from '../../sdk/contracts/error.ts';
import { HOST } from '../../sdk/contracts/host-names.ts';
import type { Description } from './description.ts';
import { listOf, nodeOf, textOf, Unconvertible, type Node } from './nodes.ts';
import type { ApiOperation } from './operations.ts';
import { plainText, toKey } from './prose.ts';

export interface Server {
  /** HTTPS, with no slash at its end. */
  url: string;
  host: string;
  /** The config field that gives one label of the host. */
  field?: { key: string; description: string };
  /** The file gave plain HTTP, which Tenon does not send. */
  upgraded?: boolean;
}

/** Stands in for `{field}` while a URL is parsed, since a host cannot have braces. */
const LABEL = 'tenon-host-label';
const VARIABLE = /\{([^{}]*)\}/g;
/** By the specification a relative path, and never meant as one. */
const BARE_HOST = /^(?:[\w{}-]+\.)+[a-z]{2,}(?=$|\/)/i;
const ADVICE = 'Pass baseUrl.';

export function isAbsolute(url: string): boolean {
  return /^([a-z][\w+.-]*:|\{[^{}]*\}:)?\/\//i.test(url);
}

/** Reads an address that Tenon may reach. `base` is what a relative one is relative to. */
export function toServer(address: string, base?: Server): Server {
  const name = /^[^/]*\/\/(?:[^/{}]*\.)?\{([^{}]+)\}\./.exec(address)?.[1];
  const text = name ? address.replace(`{${name}}`, LABEL) : address;
  const origin =
    base?.url.replace(VARIABLE, LABEL) ?? (text.startsWith('//') ? 'https://relative.invalid' : undefined);
  const url = URL.parse(text, origin);
  const shown = plainText(address.replace(/\/\/[^/]*@/, '//').split('?')[0], 200);
  if (!url) throw new Unconvertible(`The address "${shown}" names no host.`);
  const field = name ? { key: toKey(name) || 'subdomain', description: '' } : base?.field;
  const host = url.hostname.replace(/\.$/, '').replace(LABEL, `{${field?.key}}`);
  const isReachable = /^https?:$/.test(url.protocol) && ['', '443'].includes(url.port) && !url.username;
  if (!isReachable || host.length > 253 || !HOST.test(host) || /[{}]/.test(text)) {
    throw new Unconvertible(`The address "${shown}" is not a DNS name that is reached by HTTPS on port 443.`);
  }
  return {
    url: `https://${host}${url.pathname.replace(/\/+$/, '')}`,
    host,
    field: host.includes('{') ? field : undefined,
    upgraded: url.protocol === 'http:',
  };
}

/** A variable that is a whole label and has no list of values is the customer's own, such as a subdomain. */
function fillVariables({ url, variables }: Node): { address: string; description: string } {
  const template = textOf(url).trim().replace(BARE_HOST, 'https://$&');
  const hostEnd = /^[^/]*\/\/[^/]*/.exec(template)?.[0].length ?? 0;
  let description: string | undefined;
  const address = template.replace(VARIABLE, (whole, name: string, at: number) => {
    const variable = nodeOf(nodeOf(variables)[name]);
    const usual = textOf(variable.default ?? listOf(variable.enum)[0]);
    const isLabel =
      at < hostEnd && /[./]/.test(template[at - 1] ?? '') && template[at + whole.length] === '.';
    if (description === undefined && isLabel && !variable.enum && !usual.includes('.')) {
      description = [plainText(variable.description, 400), usual && `For example: ${plainText(usual, 63)}`]
        .join(' ')
        .trim();
      return whole;
    }
    return 'default' in variable || variable.enum ? usual : whole;
  });
  return { address, description: description ?? '' };
}

/** Finds each operation's server. */
export class Servers {
  readonly #description: Description;
  readonly #given?: Server;
  readonly #known = new Map<unknown, Server>();

  constructor(description: Description, baseUrl?: string) {
    this.#description = description;
    if (!baseUrl) return;
    try {
      this.#given = toServer(isAbsolute(baseUrl) ? baseUrl : `https://${baseUrl}`);
    } catch (error) {
      throw new TenonError('INVALID_REQUEST', `baseUrl: ${(error as Error).message}`);
    }
  }

  of({ node, pathItem }: Pick<ApiOperation, 'node' | 'pathItem'>): Server {
    const lists = [node.servers, pathItem.servers, this.#description.root.servers];
    const servers = lists.find((list) => listOf(list).length > 0);
    if (!this.#known.has(servers)) this.#known.set(servers, this.#choose(listOf(servers).map(nodeOf)));
    return this.#known.get(servers)!;
  }

  /** The first that Tenon can reach, and HTTPS before HTTP. */
  #choose(declared: Node[]): Server {
    const reachable: Server[] = [];
    let problem: string | undefined;
    for (const server of declared.length > 0 ? declared : [{ url: '/' }]) {
      try {
        reachable.push(this.#read(server));
      } catch (error) {
        if (!(error instanceof Unconvertible)) throw error;
        problem ??= declared.length > 0 ? error.message : 'The file names no server.';
      }
    }
    if (reachable.length === 0) throw new Unconvertible(`${problem} ${ADVICE}`);
    return reachable.find((server) => !server.upgraded) ?? reachable[0]!;
  }

  #read(server: Node): Server {
    const { address, description } = fillVariables(server);
    if (this.#given) return this.#rebase(address, this.#given);
    const read = toServer(address || '/', isAbsolute(address) ? undefined : this.#base());
    return { ...read, field: read.field && { ...read.field, description } };
  }

  /** A pasted file has no address of its own, and its main server is the nearest thing to one. */
  #base(): Server | undefined {
    const known = this.#description.url ?? this.#mainAddresses().find(isAbsolute);
    return known ? toServer(known) : undefined;
  }

  #mainAddresses(): string[] {
    return listOf(this.#description.root.servers).map((server) => fillVariables(nodeOf(server)).address);
  }

  /** `baseUrl` replaces the file's main server. An operation that lives elsewhere, such as an upload, stays there. */
  #rebase(address: string, given: Server): Server {
    const main = this.#mainAddresses();
    const comparable = (url: string): string => url.toLowerCase().replace(/\/+$/, '');
    const isMain = main.length === 0 || main.some((url) => comparable(url) === comparable(address));
    const isBareHost = given.url === `https://${given.host}`;
    if (!isAbsolute(address)) return isMain && !isBareHost ? given : toServer(address || '/', given);
    if (isMain) return given;
    const hostOf = (url: string): string | undefined => url.toLowerCase().split('/')[2];
    const isMainHost = main.some((url) => hostOf(url) === hostOf(address));
    return isMainHost ? toServer(`/${address.split('/').slice(3).join('/')}`, given) : toServer(address);
  }
}
