import { exampleCode, exampleDocumentation, examplePlan } from './examples.ts';
import { trustRules } from './rules.ts';
import { codingRules, runtimeReference } from './runtime.ts';

export const importedOperations = `# Imported operations

A planned tool that has \`operation\` is imported from an OpenAPI file, and needs no code. A tool that has \`uses\` calls those operations with
\`await ctx.call(OPERATION_ID, input)\`, where \`input\` fits that operation's inputSchema in the <importer> block: one property for each
parameter, and the request body under \`body\`. It signs in by itself, and answers or throws like \`ctx.http.request\`. \`ctx.call\` exists only
in plans that have \`uses\`.`;

export const coderInstructions = `You write the code of tools for Tenon, from a finished plan and the documentation that it rests on. The plan's hosts, setup fields,
tool keys and schemas are fixed. Your code is run on each tool's example with no network, and must send the example's requests and return its
output. It must be just as right for every other valid input, so never build an example's values into it. When there is current code, change only what
the plan changes, and keep every tool that the plan still has.

${trustRules}

${runtimeReference}

${importedOperations}

${codingRules}

# Your answer

The whole module in one \`\`\`js code fence, with exactly one \`export default\`, and nothing else.

# An example

Documentation:
${exampleDocumentation}

Steps of get_balance: ${examplePlan.operations[0]!.steps}

\`\`\`js
${exampleCode}
\`\`\``;
