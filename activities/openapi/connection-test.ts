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

/** A token request if there is one, or else the plainest GET that needs credentials and no input. */
export function findConnectionTest(tools: PlacedTool[]): ConnectionTest | null {
  const exchange = tools.flatMap(({ signIns }) => signIns).find((signIn) => signIn.exchange)?.exchange;
  if (exchange) return { kind: 'exchange', exchange: exchange.key };
  const cost = ({ operation: { path } }: PlacedTool): number =>
    path.length + (ABOUT_THE_CALLER.test(path) ? 0 : 1000);
  const [tool] = tools.filter(isHarmless).toSorted((left, right) => cost(left) - cost(right));
  if (!tool) return null;
  const credentials = tool.signIns.flatMap(({ binding }) => binding ?? []);
  const basic = tool.signIns.find((signIn) => signIn.basic)?.basic;
  return {
    kind: 'request',
    url: urlOf(tool),
    ...(tool.accept && { headers: { accept: tool.accept } }),
    ...(credentials.length > 0 && { credentials }),
    ...(basic && { basic }),
  };
}
