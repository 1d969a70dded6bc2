import type { Platform } from '../../infra/platform.ts';
import type { DocumentFormat } from '../../sdk/contracts/generation.ts';
import type { Egress } from '../egress/egress.ts';

export interface DocumentationServices extends Pick<Platform, 'settings' | 'log' | 'confinement'> {
  egress: Egress;
}

/** A reply, with the address that it came from in the end. */
export interface Download {
  url: string;
  headers: Record<string, string>;
  body: Uint8Array;
}

export interface Link {
  url: string;
  label: string;
}

/** One document as a model reads it. */
export interface Snapshot {
  url: string;
  format: DocumentFormat;
  text: string;
}

/** A snapshot, and where it points. */
export interface Page extends Snapshot {
  links: Link[];
  /** Addresses that may hold an OpenAPI file, or a script that names one. The likeliest come first. */
  descriptionUrls: string[];
  hasScripts: boolean;
  /** The page that this one refreshes to, or shows in a frame. */
  forwardUrl?: string;
}
