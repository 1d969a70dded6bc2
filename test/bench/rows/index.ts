import type { Row } from '../table.ts';
import { documentationRows } from './documentation.ts';
import { comparedImportRows, importRows } from './imports.ts';
import { neighbourRows } from './neighbours.ts';
import { reportRows } from './reports.ts';
import { runRows } from './runs.ts';
import { startRows } from './start.ts';
import { toolRows } from './tools.ts';
import { turnClientRows } from './turn-clients.ts';
import { comparedTurnRows, largeTurnRows, turnRows } from './turns.ts';

/** In the order in which they run. Those with a target come first, and those that fill the database last. */
export const usualRows: Row[] = [
  ...startRows,
  ...runRows,
  ...comparedImportRows,
  ...comparedTurnRows,

  ...toolRows,
  ...turnClientRows,
  ...importRows,
  ...documentationRows,
  ...neighbourRows,
  ...turnRows,
  ...reportRows,
];

export const rows: Row[] = [...usualRows, ...largeTurnRows];
