import type { Blueprint } from './types.ts';

export const DEFAULT_EXPORT = /\bexport\s+default\b/;
const WRITTEN = '// Written for this implementation.\n';
const WRITTEN_NAME = 'const runWrittenTool =';

/** One module from the importer's and the coder's. The coder's tools reach imported operations through `ctx.call`. */
export function composeCode({ artifact, importedCode }: Blueprint, written: string | null): string {
  if (!importedCode) return written!;
  const plain = artifact.implementationPlan!.operations!.flatMap(({ key, operation }) =>
    operation ? [[key, operation]] : [],
  );
  if (written === null && plain.every(([key, operation]) => key === operation)) return importedCode;
  const lastLine = 'return operation ? call(operation, input) : runWrittenTool(input, { ...ctx, call });';
  return `export default function (input, ctx) {
  const call = (operation, values = {}) => runOperation(values, { ...ctx, resource: operation });
  const operation = new Map(${JSON.stringify(plain)}).get(ctx.resource);
  ${written === null ? 'return call(operation, input);' : lastLine}
}

// Imported from the OpenAPI description.
const runOperation = (() => {
${importedCode.replace(DEFAULT_EXPORT, 'const run =').replaceAll(/^(?=.)/gm, '  ')}
  return run;
})();
${written === null ? '' : `\n${WRITTEN}${written.replace(DEFAULT_EXPORT, WRITTEN_NAME)}\n`}`;
}

/** The reverse: the part of a draft's code that a coder may revise. */
export function writtenPart(code: string): string {
  const at = code.indexOf(WRITTEN);
  return at === -1 ? code : code.slice(at + WRITTEN.length).replace(WRITTEN_NAME, 'export default');
}
