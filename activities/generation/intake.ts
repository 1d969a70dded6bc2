import { TenonError } from '../../sdk/contracts/error.ts';
import { formatBytes, limits } from '../../sdk/contracts/limits.ts';
import { readPasted } from '../documentation/background.ts';
import { maskCurlCredentials } from '../documentation/curl.ts';
import { refuseSecrets, secretFinder, type Owner } from '../implementations/known-secrets.ts';
import type { GenerationServices } from './types.ts';

export interface Intake {
  message: string;
  documentation: string[];
}

/** What a user wrote, made fit to store and to show a model. `held` is the documentation that the session has. */
export async function takeIn(
  services: GenerationServices,
  owner: Owner,
  given: Partial<Intake>,
  held = '',
): Promise<Intake> {
  const message = maskCurlCredentials(given.message ?? '');
  const documentation = given.documentation?.length ? await readPasted(given.documentation) : [];
  const bytes = documentation.reduce((sum, text) => sum + Buffer.byteLength(text), held.length);
  if (documentation.length > 0 && bytes > limits.descriptionBytes) {
    throw new TenonError(
      'LIMIT_EXCEEDED',
      `A session takes ${formatBytes(limits.descriptionBytes)} of documentation. Start a new one.`,
    );
  }
  const documents = documentation.map((text, index) => [`documentation[${index}]`, text]);
  refuseSecrets(await secretFinder(services, owner), { message, ...Object.fromEntries(documents) });
  return { message, documentation };
}
