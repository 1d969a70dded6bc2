import { hash, randomBytes } from 'node:crypto';
import { v7 } from 'uuid';

/** An id that names its kind and sorts by the time it was made. */
export function newId(prefix: string): string {
  return `${prefix}_${v7().replaceAll('-', '')}`;
}

/** An unguessable bearer token. Store only its `sha256`. */
export function newToken(prefix: string): string {
  return `${prefix}_${randomBytes(32).toString('base64url')}`;
}

export function sha256(text: string): string {
  return hash('sha256', text, 'base64url');
}
