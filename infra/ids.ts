import { hash, randomBytes } from 'node:crypto';
import { v7 } from 'uuid';

/** An id that names its kind and sorts by the time it was made. */
export function newId(prefix: string): string {
  return `${prefix}_${v7().replaceAll('-', '')}`;
}

/** Sorts before every id of this kind that is made at this time or later, and after all earlier ones. */
export function firstIdAt(prefix: string, time: number): string {
  return `${prefix}_${time.toString(16).padStart(12, '0')}`;
}

/** An unguessable bearer token. Store only its `sha256`. */
export function newToken(prefix: string): string {
  return `${prefix}_${randomBytes(32).toString('base64url')}`;
}

export function sha256(text: string): string {
  return hash('sha256', text, 'base64url');
}
