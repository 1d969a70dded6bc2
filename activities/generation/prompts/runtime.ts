import type { HttpRequest } from '../../../sdk/contracts/http-request.ts';

/** Typed by the request itself, so that an option cannot exist without being explained here. */
const requestOptions: Record<keyof HttpRequest, string> = {
  url: 'A complete https:// URL on an allowed host. `{name}` in its path is filled from `path`.',
  method: 'GET (the default), HEAD, POST, PUT, PATCH or DELETE.',
  path: 'Values for the `{name}` parts of the URL. They are encoded for you: use this for ids, never string concatenation.',
  query:
    'Query parameters, encoded for you. `undefined` and `null` are left out, and an array repeats its name.',
  headers: 'Header values by name.',
  cookies: 'Cookie values by name.',
  styles:
    'Other serialisations, in OpenAPI terms: `{ query: { ids: { explode: false } } }` gives `ids=1,2`, and `{ query: { filter: { style: "deepObject" } } }` gives `filter[a]=1`.',
  body: 'A value, not a JSON string. Properties that are `undefined` are left out.',
  bodyEncoding:
    '`json` (the default), `form`, `multipart` (a file is `{ filename, contentType, text }` or `{ filename, contentType, base64 }`), `text` or `base64`. The last two take a string and need a Content-Type header.',
  responseType: '`json` (the default), `text` for CSV, XML or plain text, `base64` for bytes, or `auto`.',
  fullResponse:
    '`true` answers `{ status, headers, body }`, with lower-case header names. Use it for Link headers.',
  auth: 'One credential: `{ credential: ctx.credentials.apiKey, header: "Authorization", prefix: "Bearer " }`, or `query: "api_key"` in place of `header`.',
  credentials:
    'Several: `[{ credential, in: "header" | "query" | "cookie" | "body", name, prefix? }]`. In a body, `name` is a JSON pointer.',
  basic:
    'HTTP Basic: `{ username, password? }`. Each may be a placeholder or plain text. Never apply btoa to a placeholder.',
  hmac: 'A signature by a secret whose usage is "signing": `{ credential, message, header or query, prefix?, hash?: "SHA-256" | "SHA-512", encoding?: "hex" | "base64" }`. The message holds no placeholder. To sign a body, build its string yourself and send that string with `bodyEncoding: "text"`.',
  sigv4: 'AWS Signature Version 4: `{ accessKeyId, secretAccessKey, sessionToken?, region, service }`.',
  sensitiveResponseFields: 'JSON pointers to strings in the reply that must be hidden. Each must be present.',
};

export const runtimeReference = `# The runtime

An implementation's code is one JavaScript module whose default export is \`async (input, ctx) => output\`. It runs in a sandbox,
afresh for each call. There are no imports, no \`fetch\`, no Node APIs (so no \`Buffer\`) and no \`crypto.subtle\`. Besides the language
there are \`URL\`, \`URLSearchParams\`, \`TextEncoder\`, \`TextDecoder\`, \`atob\`, \`btoa\`, \`setTimeout\`, \`structuredClone\`,
\`crypto.randomUUID\` and \`console\`.

- \`input\` has been checked against the tool's inputSchema. A schema's \`default\` is not filled in: apply it in code.
- The output must be JSON that fits the outputSchema, or the call fails. An integer beyond 2^53 is a \`bigint\`, in and out.
- \`ctx.resource\` is the key of the tool that was called.
- \`ctx.config.KEY\` is the value of a setup field of type string, number or boolean.
- \`ctx.credentials.KEY\` is a placeholder for a secret field. Code never sees the secret. Put the placeholder, whole and unchanged,
  in a header, query, path or body value: the gateway puts in the secret, for that field's hosts only. Hashing, encoding or slicing a
  placeholder destroys it. An optional secret with no value is \`undefined\`.
- \`await ctx.http.exchange(KEY)\` gives a placeholder for the token of a declared token exchange or OAuth flow. Tenon gets, caches and
  renews the token. Code never calls a token endpoint itself.
- \`await ctx.http.request(options)\` gives the parsed body of a 2xx reply, or \`null\` if that is empty. It is not a Response object.
  Any other status throws an Error whose \`code\` is "HTTP_ERROR", with \`error.details.http[0].response\` holding \`status\` and \`body\`.
  Redirects are not followed. Each request and each exchange counts against the contract's maxHttpCalls.

Options of \`ctx.http.request\`:
${Object.entries(requestOptions)
  .map(([name, meaning]) => `- \`${name}\`: ${meaning}`)
  .join('\n')}`;

export const codingRules = `# Writing the code

- Follow the documentation to the letter: method, path, parameter names and places, encoding, units, and where the data is in a reply.
- Send an optional parameter only when the input has it. \`0\`, \`false\` and the empty string are values, so use \`??\` and not \`||\`.
- Return what the outputSchema describes, built from the API's reply. Never invent a value or hide a failure behind a default.
- Let errors rise, since Tenon reports them with the API's own answer. Catch one only to handle a documented case, such as 404 for
  "not found", and rethrow the rest. To add context, use \`new Error(message, { cause: error })\`.
- If the API reports failures inside a 200 reply, check for that and throw.
- Never repeat a write. Await every request.
- When paging, stop at the documented end, and stay within maxHttpCalls. If that bound cuts a result short, say so in the output or throw.
- Keep it short and plain, with one function a tool. People read this code before they approve it.`;
