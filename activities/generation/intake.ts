import { TenonError } from '../../sdk/contracts/error.ts';
import { formatBytes, limits } from '../../sdk/contracts/limits.ts';
import { readPasted } from '../documentation/background.ts';
import { maskCurlCredentials } from '../documentation/curl.ts';
import { maskPrivateLinks } from '../documentation/links.ts';
import { refuseSecrets, secretFinder, type Owner } from '../implementations/known-secrets.ts';
import type { SessionRow } from './tables.ts';
import type { GenerationServices } from './types.ts';

export interface Intake {
  message: string;
  documentation: string[];
}

/** What a user wrote, made fit to store and to show a model. `held` is the documentation that the session has. */
export async function takeIn(
  services: GenerationServices,
  session: Owner & Pick<SessionRow, 'mode'>,
  given: Partial<Intake>,
  held = '',
): Promise<Intake> {
  // An external backend does its own reading, and may need the link as it is.
  const unsigned: typeof maskPrivateLinks = session.mode === 'hosted' ? maskPrivateLinks : (text) => text;
  const message = unsigned(maskCurlCredentials(given.message ?? ''), 'message');
  const pasted = given.documentation?.length ? await readPasted(given.documentation) : [];
  const documentation = pasted.map((text) => unsigned(text, 'documentation'));
  const bytes = documentation.reduce((sum, text) => sum + Buffer.byteLength(text), held.length);
  if (documentation.length > 0 && bytes > limits.descriptionBytes) {
    throw new TenonError(
      'LIMIT_EXCEEDED',
      `A session takes ${formatBytes(limits.descriptionBytes)} of documentation. Start a new one.`,
    );
  }
  const documents = documentation.map((text, index) => [`documentation[${index}]`, text]);
  refuseSecrets(await secretFinder(services, session), { message, ...Object.fromEntries(documents) });
  return { message, documentation };
}
