import { convertDescription, type ConvertOptions } from '../../../activities/openapi/convert.ts';
import { readDescription } from '../../../activities/openapi/description.ts';
import { accessIssues } from '../../../activities/implementations/validation/access.ts';
import { resourceIssues } from '../../../activities/implementations/validation/resource.ts';
import { checkAgainstSchema } from '../../../infra/schema-check.ts';
import { artifact as artifactSchema } from '../../../sdk/contracts/artifact.ts';
import { contract, defaultConstraints } from '../../../sdk/contracts/extension.ts';
import { stringifyJson } from '../../../sdk/contracts/json.ts';

export const HOST = 'api.example.test';

const anyContract = contract.parse({ key: 'tools', constraints: defaultConstraints });

export function describeApi(paths: object, more: object = {}) {
  const servers = [{ url: `https://${HOST}/v1` }];
  return stringifyJson({
    openapi: '3.0.3',
    info: { title: 'Example', version: '1' },
    servers,
    paths,
    ...more,
  });
}

/** Converts a description, and throws unless the result is an artifact that Tenon would save. */
export function convert(text: string, options: Partial<ConvertOptions> & { url?: string } = {}) {
  const conversion = convertDescription(readDescription(text, options.url), {
    extensionKey: 'tools',
    ...options,
  });
  const artifact = artifactSchema.parse(conversion.artifact);
  const issues = [
    ...accessIssues(artifact, options.shared === true),
    ...artifact.resources.flatMap((resource, index) => [...resourceIssues(resource, index, anyContract)]),
  ];
  if (issues.length > 0) throw new Error(stringifyJson(issues));
  return conversion;
}

export const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
export const jsonBody = (schema: unknown) => ({
  required: true,
  content: { 'application/json': { schema } },
});

/** The tool for one POST with this JSON body. */
export function toolWithBody(schema: unknown, schemas: object = {}) {
  const paths = { '/things': { post: { requestBody: jsonBody(schema) } } };
  const [resource] = convert(describeApi(paths, { components: { schemas } })).artifact.resources;
  return {
    resource: resource!,
    schema: resource!.inputSchema.properties!.body!,
    example: (resource!.testing!.exampleInput as { body: unknown } | undefined)?.body,
    accepts: (body: unknown) =>
      checkAgainstSchema(resource!.inputSchema, stringifyJson({ body })).length === 0,
  };
}
