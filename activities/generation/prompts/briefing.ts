import { sha256 } from '../../../infra/ids.ts';
import type { Artifact } from '../../../sdk/contracts/artifact.ts';
import type { Validation } from '../../../sdk/contracts/draft.ts';
import { parseJson, stringifyJson } from '../../../sdk/contracts/json.ts';
import type { Reading } from '../../documentation/material.ts';
import { writtenPart } from '../compose-code.ts';
import type { Blueprint, Products, Turn } from '../types.ts';

// What each model is told about one turn. The documentation comes first and the request last, as long inputs are best read.

const RECENT_MESSAGES = 40;

/** The closing tag carries a hash of the content, which the content therefore cannot imitate. */
function block(name: string, content: string | undefined, attributes = ''): string {
  if (!content) return '';
  const mark = sha256(content).slice(0, 8);
  return `<${name}${attributes} mark="${mark}">\n${content}\n</${name} mark="${mark}">`;
}

function join(...blocks: string[]): string {
  return blocks.filter(Boolean).join('\n\n');
}

function documents(readings: Reading[]): string {
  const blocks = readings.flatMap(({ text, url, imported }, index) => [
    block('document', text, ` index="${index}"${url ? ` url="${url}"` : ''}`),
    block('importer', imported, ` document="${index}"`),
  ]);
  return join(...blocks) || 'There is no documentation.';
}

function conversation({ messages }: Turn): string {
  const blocks = messages.map(({ role, content }, index) =>
    block('message', content, ` index="${index}" from="${role}"`),
  );
  return join(...blocks.slice(-RECENT_MESSAGES));
}

function toolList({ current }: Turn): string {
  return block(
    'current-tools',
    current?.resources.map(({ key, description }) => `${key}: ${description.slice(0, 200)}`).join('\n'),
  );
}

/** The plan's own copy of the hosts and credentials would only repeat the artifact's. */
function outline({ code: _code, implementationPlan, ...artifact }: Artifact): string {
  const { authentication, operations, connectionTest } = implementationPlan ?? {};
  return stringifyJson({ ...artifact, authentication, operations, connectionTest });
}

function situation({ contract, session, tests }: Turn): string {
  const { valid, code, details } = parseJson<Validation>(session.validation ?? '{"valid":true}');
  return join(
    block('contract', stringifyJson(contract)),
    block('live-tests', tests.join('\n')),
    block('last-attempt-failed', valid ? undefined : `${code}: ${details?.message}`),
  );
}

/** What the importer writes is left out where the importer can write it again. */
function codeBlock(name: string, artifact: Artifact | undefined, hasImporter: boolean): string {
  return block(name, hasImporter && artifact ? writtenPart(artifact.code) : artifact?.code);
}

export function selectionBriefing(turn: Turn, contents: string[]): string {
  return join(block('contents', contents.join('\n')), toolList(turn), conversation(turn));
}

export function planBriefing(turn: Turn, readings: Reading[]): string {
  const draft = block('current-draft', turn.current && outline(turn.current));
  const code = codeBlock(
    'current-code',
    turn.current,
    readings.some(({ imported }) => imported),
  );
  return join(documents(readings), draft, code, situation(turn), conversation(turn));
}

export function codeBriefing(turn: Turn, readings: Reading[], { artifact, importedCode }: Blueprint): string {
  return join(
    documents(readings),
    codeBlock('current-code', turn.current, !!importedCode),
    situation(turn),
    conversation(turn),
    block('plan', outline(artifact)),
  );
}

export function reviewBriefing(
  turn: Turn,
  readings: Reading[],
  { dropped, importedCode }: Blueprint,
  { artifact, transcript }: Products['validation'],
): string {
  return join(
    documents(readings),
    toolList(turn),
    block('contract', stringifyJson(turn.contract)),
    block('live-tests', turn.tests.join('\n')),
    conversation(turn),
    block('plan', outline(artifact)),
    block('dropped-assertions', dropped.join('\n')),
    codeBlock('code', artifact, !!importedCode),
    block('dry-run', transcript),
  );
}

export function repairRequest({ code, details }: Validation): string {
  return join(
    block('faults', `${code}: ${details?.message}`),
    'Mend these faults, and change nothing else. Answer again in full, in the same form.',
  );
}
