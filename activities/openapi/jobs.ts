import type { Artifact } from '../../sdk/contracts/artifact.ts';
import type { ImportChanges, ImportReport, Inspection } from '../../sdk/contracts/operations/openapi.ts';
import { compareImports } from './changes.ts';
import { convertDescription, type ConvertOptions } from './convert.ts';
import { readDescription } from './description.ts';
import { inspectDescription } from './inspect.ts';

export interface Source {
  text: string;
  url?: string;
}

export interface ImportJob extends Source, ConvertOptions {
  /** The draft that is being replaced. */
  previous?: Artifact;
}

// These run on a background thread. Text goes in and a small result comes out, so the parsed file is never copied.

export function inspectText({ text, url }: Source): Inspection {
  return inspectDescription(readDescription(text, url));
}

export function importText(
  job: ImportJob,
): ImportReport & { artifact: Artifact; changes: ImportChanges | null } {
  const conversion = convertDescription(readDescription(job.text, job.url), job);
  const { artifact, skipped, notes } = conversion;
  return {
    artifact,
    skipped,
    notes,
    changes: job.previous ? compareImports(job.previous, conversion) : null,
  };
}
