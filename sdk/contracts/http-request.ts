import type { CredentialBinding } from './access.ts';
import type { Json } from './json.ts';

export type HttpMethod = 'GET' | 'HEAD' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

/** How a parameter is written, in OpenAPI's terms. `segments` is a path value that keeps its slashes. */
export interface ParameterStyle {
  style?:
    | 'simple'
    | 'label'
    | 'matrix'
    | 'segments'
    | 'form'
    | 'spaceDelimited'
    | 'pipeDelimited'
    | 'tabDelimited'
    | 'deepObject'
    | 'json';
  explode?: boolean;
}

/** One file in a multipart body. */
export interface FilePart {
  filename: string;
  contentType?: string;
  text?: string;
  base64?: string;
}

/**
 * What tool code passes to `ctx.http.request`. A placeholder from `ctx.credentials` or
 * `ctx.http.exchange` may stand in any value. Parameters that are `undefined` or `null` are left out.
 */
export interface HttpRequest {
  /** `{name}` in its path is filled from `path`, encoded. */
  url: string;
  method?: HttpMethod;
  path?: Record<string, Json>;
  query?: Record<string, Json>;
  headers?: Record<string, Json>;
  cookies?: Record<string, Json>;
  /** Styles other than OpenAPI's defaults, by place and name. `body` covers form and multipart fields. */
  styles?: Partial<Record<'path' | 'query' | 'headers' | 'cookies' | 'body', Record<string, ParameterStyle>>>;
  body?: Json;
  /** If omitted, `json`, or what a Content-Type header implies. `text` and `base64` take a string and need a Content-Type header. */
  bodyEncoding?: 'json' | 'form' | 'multipart' | 'text' | 'base64';
  /** `json` if omitted. `auto` goes by the reply's Content-Type: JSON, text, or else base64. */
  responseType?: 'json' | 'text' | 'base64' | 'auto';
  /** Answers `{ status, headers, body }` in place of the body. */
  fullResponse?: boolean;
  auth?: { credential: string; header?: string; query?: string; prefix?: string };
  credentials?: CredentialBinding[];
  basic?: { username: string; password?: string };
  hmac?: {
    credential: string;
    message: string;
    header?: string;
    query?: string;
    prefix?: string;
    hash?: 'SHA-256' | 'SHA-512';
    encoding?: 'hex' | 'base64';
  };
  sigv4?: {
    accessKeyId: string;
    secretAccessKey: string;
    sessionToken?: string;
    region: string;
    service: string;
  };
  /** Pointers to strings in the reply that code must not see. */
  sensitiveResponseFields?: string[];
}
