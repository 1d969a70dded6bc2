import { Ajv } from 'ajv';
import qs from 'qs';
import type { Sent } from './prism.ts';

const FORM = 'application/x-www-form-urlencoded';
const MULTIPART = 'multipart/form-data';

const decode = (text: string) => qs.parse(text, { depth: 20, parameterLimit: Infinity });

async function decodeBody({ headers, body }: Sent) {
  if (!headers['content-type']?.startsWith(MULTIPART)) return decode(body.toString());
  const form = await new Response(body, { headers: { 'content-type': headers['content-type'] } }).formData();
  const pairs = Array.from(form, ([name, value]) => [name, typeof value === 'string' ? value : value.name]);
  return decode(new URLSearchParams(pairs).toString());
}

function querySchema(parameters) {
  const inQuery = parameters.filter((parameter) => parameter.in === 'query');
  return {
    type: 'object',
    properties: Object.fromEntries(inQuery.map(({ name, schema }) => [name, schema])),
    required: inQuery.filter(({ required }) => required).map(({ name }) => name),
    additionalProperties: false,
  };
}

/**
 * A second opinion on forms and `deepObject` queries, which Prism misreads: it invents absent objects, cannot read
 * `a[0][b]`, and takes a list of one for a string. Express's decoder reads them here, and Ajv checks the result
 * against the file's own schemas. Answers with the faults, or undefined for any other kind of request.
 */
export async function judgeForm(root, path: string, sent: Sent): Promise<string[] | undefined> {
  const { parameters: own = [], requestBody } = root.paths[path][sent.method.toLowerCase()] ?? {};
  const parameters = [...(root.paths[path].parameters ?? []), ...own];
  const type = sent.headers['content-type']?.split(';')[0];
  const form = type === FORM || type === MULTIPART ? requestBody?.content?.[type] : undefined;
  const isDeepQuery =
    !type && !requestBody?.required && parameters.some(({ style }) => style === 'deepObject');
  const isCovered = parameters.every((parameter) => parameter.in === 'query' || parameter.in === 'path');
  if (!isCovered || !(form || isDeepQuery)) return undefined;

  const ajv = new Ajv({ strict: false, validateSchema: false, validateFormats: false, coerceTypes: 'array' });
  const properties = { query: querySchema(parameters), body: form?.schema ?? {} };
  const validate = ajv.compile({ properties, components: root.components });
  const request = {
    query: decode(new URL(sent.path, 'https://a.test').search.slice(1)),
    body: await decodeBody(sent),
  };
  return validate(request)
    ? []
    : validate.errors!.slice(0, 3).map(({ instancePath, message }) => `${instancePath} ${message}`);
}
