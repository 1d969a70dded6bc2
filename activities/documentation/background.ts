import { inBackground, moduleBeside } from '../../infra/background.ts';
import type * as Material from './material.ts';
import type * as Pasted from './pasted.ts';
import type * as Pages from './read-page.ts';

const beside = (name: string): string => moduleBeside(import.meta.url, name);

// Whatever parses a whole document, made to run on a background thread.
export const readPage = inBackground<typeof Pages.readPage>(beside('read-page'), 'readPage');
export const readPasted = inBackground<typeof Pasted.readPasted>(beside('pasted'), 'readPasted');
export const listSections = inBackground<typeof Material.listSections>(beside('material'), 'listSections');
export const readSections = inBackground<typeof Material.readSections>(beside('material'), 'readSections');
export const importOperations = inBackground<typeof Material.importOperations>(
  beside('material'),
  'importOperations',
);
