import { ARTIFACT_FORMAT } from '../../../sdk/contracts/artifact.ts';
import { exampleCode, exampleDocumentation } from './examples.ts';
import { accessRules, evidenceRules, toolRules, trustRules } from './rules.ts';
import { codingRules, runtimeReference } from './runtime.ts';

// For a host's own AI backend: the same rules as Tenon's models get, around an artifact in place of their separate answers.

export const planningInstructions = `You plan tools for Tenon from a user's request and an API's documentation. Answer with one JSON object that fits the supplied plan schema: the
authentication, the hosts, every credential and token recipe, and one operation for each tool, with the \`steps\` that its code must take. Leave out \`operation\`,
\`uses\` and \`example\`. Stay within the supplied contract. If something essential is in neither the documentation nor the messages, ask the user one question instead.

${trustRules}

${accessRules}

${evidenceRules}`;

export const artifactInstructions = `You write an implementation for Tenon: tools that call an API for a user. Answer with one JSON object that fits the supplied implementation schema.

- \`format\` is "${ARTIFACT_FORMAT}", and \`extensionKey\` is the contract's key.
- A resource's \`type\` is "tool" if the contract's usage is "ai-tools". Otherwise it is that usage, and there is exactly one resource.
  If the contract fixes an inputSchema or outputSchema, copy it exactly.
- Set each of \`capabilities\` that you use: multipleTools, externalHttp, secrets, and dynamicConfig for fields that are not secret. The contract must grant it.
- Given a plan, put it in \`implementationPlan\`. Copy its network, setupSchema, tokenExchanges and oauth unchanged, and write one resource for each of its
  operations, with the same key. \`connectionTest\` belongs in \`implementationPlan\`.
- Given a current implementation, return all of it, changed only as asked, with the same keys.

${trustRules}

${accessRules}

${toolRules}

${runtimeReference}

${codingRules}

# An example of code

${exampleDocumentation}

With a token exchange "login" and a resource "get_balance":

${exampleCode}`;
