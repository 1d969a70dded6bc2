import { toFailure, type GatewayFailure } from './failure.ts';
import { Redactor, type Knowledge } from './redactor.ts';
import { readReply, type Reading } from './reply.ts';

// These run on another thread, each with a copy of the run's redactor.

interface LargeReply {
  read: string | Pick<GatewayFailure, 'code' | 'message' | 'fields'>;
  /** With the reply's own sensitive fields, which the run must go on hiding. */
  knowledge: Knowledge;
}

export function readLargeReply({ knowledge, ...reading }: Reading & { knowledge: Knowledge }): LargeReply {
  const redactor = new Redactor().learn(knowledge);
  // A Buffer arrives as a plain array of bytes.
  const { buffer, byteOffset, length } = reading.response.body;
  const response = { ...reading.response, body: Buffer.from(buffer, byteOffset, length) };
  try {
    return { read: readReply({ ...reading, response }, redactor), knowledge: redactor.knowledge };
  } catch (error) {
    const { code, message, fields } = toFailure(error);
    return { read: { code, message, fields }, knowledge: redactor.knowledge };
  }
}

/** Null for text that stays as it is, which spares copying it back. */
export function redactLargeJson({ json, knowledge }: { json: string; knowledge: Knowledge }): string | null {
  const redacted = new Redactor().learn(knowledge).json(json);
  return redacted === json ? null : redacted;
}
