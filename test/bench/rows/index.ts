import type { Row } from '../table.ts';
import { comparedImportRows, importRows } from './imports.ts';
import { runRows } from './runs.ts';

/** In the order in which they run. Those with a target come first. */
export const rows: Row[] = [
  ...runRows,
  ...comparedImportRows,

  ...importRows,
];
