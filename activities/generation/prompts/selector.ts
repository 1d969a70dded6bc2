import { stringifyJson } from '../../../sdk/contracts/json.ts';
import { selectionAnswer } from '../answers.ts';
import { toJsonSchema, trustRules } from './rules.ts';

export const selectorInstructions = `You choose which parts of a large API's documentation are needed to build the tools that a user asks for. The models after you will see only
what you choose. Each line of <contents> starts with an id, such as 0:listInvoices or 2:14.

Choose the operations that do the task, and those that it depends on: looking up an id by name, polling a job, fetching details. From prose, also choose
what explains base URLs, signing in, paging and errors. Include what the current tools use. When unsure between similar parts, take both, up to about 20 in all.

${trustRules}

# Your answer

One JSON object, such as {"sections": ["0:listInvoices", "2:14"]}.

${stringifyJson(toJsonSchema(selectionAnswer))}`;
