/** A request that the API answers. It matches if it has everything that is listed here. */
export interface Call {
  /** The method, and the URL with the query parameters that must be there. */
  request: string;

  headers?: Record<string, string>;
  /** Query parameters that must be absent. */
  without?: string[];
  json?: unknown;
  form?: Record<string, string>;
  /** For what cannot be listed, such as a signature. */
  accepts?(received: Received): boolean;
  status?: number;
  replyHeaders?: Record<string, string>;
  /** A string is sent as it is, and anything else as JSON. */
  reply?: unknown;
}

export interface Received {
  method: string;
  url: URL;
  headers: Record<string, string | string[] | undefined>;
  body: string;
}

/**
 * The request fixes the tool's input and output, so that any model's tool can be called and graded.
 * What the API answers differs from the documentation's samples, so a tool that memorised those fails.
 */
export interface Task {
  name: string;
  /** Pasted text, or a link to one of `pages`. */
  documentation: string;
  pages?: Record<string, string>;
  request: string;
  /** A setup field takes the value of the first pattern that its key or label matches. */
  setup?: Record<string, string>;
  input: unknown;
  /** The tool must make each of these, and no other write. */
  calls: Call[];
  /** Left out when the tool must fail. */
  output?: unknown;
}

export const KEY = 'eval-key-71c2';
export const withKey = { '.': KEY };
export const bearer = (token = KEY) => ({ authorization: `Bearer ${token}` });
export const basic = (pair: string) => ({ authorization: `Basic ${btoa(pair)}` });
