import type { ConnectionTest } from '../../sdk/contracts/access.ts';
import { urlOf, type PlacedTool } from './code.ts';

const ABOUT_THE_CALLER = /\/@?(me|whoami|self|account|user|profile)(\.json)?\/?$/i;
/** Some APIs change things on a GET. */
const ACTS = /(log|sign)[-_]?(in|out)|delete|remove|revoke|reset|cancel|send|export|trigger/i;

function isHarmless({ operation, inputs, signIns }: PlacedTool): boolean {
  const needsNothing = inputs.every(({ required }) => !required);
  const isSigned =
    signIns.length > 0 && signIns.every(({ sigv4, optionalField }) => !sigv4 && !optionalField);
  return (
    operation.method === 'GET' && needsNothing && isSigned && !ACTS.test(`${operation.id} ${operation.path}`)
  );
}

/** Checks the credentials that most tools use: by their token request, or by the plainest GET that needs no input. */
export function findConnectionTest(tools: PlacedTool[]): ConnectionTest | null {
  const uses = Map.groupBy(
    tools.flatMap(({ signIns }) => signIns),
    (signIn) => signIn,
  );
  const main = Array.from(uses.values()).toSorted((left, right) => right.length - left.length)[0]?.[0];
  if (main?.exchange) return { kind: 'exchange', exchange: main.exchange.key };
  const cost = ({ operation: { path }, signIns }: PlacedTool): number =>
    path.length + (ABOUT_THE_CALLER.test(path) ? 0 : 1000) + (signIns.includes(main!) ? 0 : 2000);
  const [tool] = tools.filter(isHarmless).toSorted((left, right) => cost(left) - cost(right));
  if (!tool) return null;
  const credentials = tool.signIns.flatMap(({ binding }) => binding ?? []);
  const basic = tool.signIns.find((signIn) => signIn.basic)?.basic;
  return {
    kind: 'request',
    url: urlOf(tool),
    ...(tool.headers.accept && { headers: { accept: tool.headers.accept } }),
    ...(credentials.length > 0 && { credentials }),
    ...(basic && { basic }),
  };
}
