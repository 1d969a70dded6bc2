import { places, splitRoute } from './parameters.ts';
import type { Server } from './servers.ts';
import { requestFields, type SignIn } from './sign-in.ts';
import { Code, member, propertyName, toSource } from './source.ts';
import type { Tool } from './tool.ts';

/** A tool with its server and its way of signing in decided. */
export interface PlacedTool extends Tool {
  server: Server;
  signIns: SignIn[];
}

function objectOrNothing(entries: (readonly [string, unknown])[]): object | undefined {
  const present = entries.filter(([, value]) => value !== undefined);
  return present.length > 0 ? Object.fromEntries(present) : undefined;
}

export function urlOf({ server, operation }: PlacedTool): string {
  const { path, fixedQuery } = splitRoute(operation.path);
  return `${server.url}${path}${fixedQuery && `?${fixedQuery}`}`;
}

function requestOf(tool: PlacedTool): Record<string, unknown> {
  const { operation, inputs, body, headers } = tool;
  const byPlace = Object.entries(places).map(([place, field]) => ({
    field,
    here: inputs.filter((input) => input.in === place),
  }));
  const values = byPlace.map(({ field, here }) => {
    const given = here.map(({ name, property }) => [name, member('input', property)] as const);
    return [field, objectOrNothing(field === 'headers' ? [...Object.entries(headers), ...given] : given)];
  });
  const styles = byPlace.map(({ field, here }) => {
    return [field, objectOrNothing(here.map(({ name, style }) => [name, style]))] as const;
  });
  return {
    method: operation.method,
    url: urlOf(tool),
    ...Object.fromEntries(values),
    body: body && new Code('input.body'),
    bodyEncoding: body?.encoding === 'json' && !body.contentType ? undefined : body?.encoding,
    styles: objectOrNothing([...styles, ['body', objectOrNothing(body?.styles ?? [])]]),
    // All that HEAD answers is in its headers.
    fullResponse: operation.method === 'HEAD' || undefined,
  };
}

function signInName(signIns: SignIn[]): string {
  return signIns.map(({ binding, fields }) => binding?.credential ?? fields[0]!.key).join('+');
}

function signInSource(signIns: SignIn[]): string {
  const fields = toSource(requestFields(signIns), '  ');
  const optional = signIns.flatMap(({ optionalField }) => optionalField ?? []);
  const condition = optional.map((key) => `${member('ctx.credentials', key).text} && `).join('');
  return `  ${propertyName(signInName(signIns))}: async (ctx) => (${condition}${fields}),`;
}

/** One tool's entry in the module. It has no blank line, so entries can be told apart in a saved artifact. */
export function toolSource(tool: PlacedTool): string {
  const signIn =
    tool.signIns.length > 0 ? [`signIn: ${member('signIns', signInName(tool.signIns)).text}`] : [];
  return `  ${propertyName(tool.resource.key)}: (input, ctx) => (${toSource(requestOf(tool), '  ', signIn)}),`;
}

export function writeCode(tools: PlacedTool[]): string {
  const signIns = new Set(
    tools.filter((tool) => tool.signIns.length > 0).map((tool) => signInSource(tool.signIns)),
  );
  return `export default async function (input, ctx) {
  const { signIn, ...request } = requests[ctx.resource](input, ctx);
  return ctx.http.request({ ...request, ...(await signIn?.(ctx)), responseType: 'auto' });
}
${signIns.size > 0 ? `\nconst signIns = {\n${[...signIns].join('\n')}\n};\n` : ''}
const requests = {

${tools.map(toolSource).join('\n\n')}

};
`;
}
