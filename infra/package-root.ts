import { findPackageJSON } from 'node:module';
import { dirname } from 'node:path';

/** The folder of Tenon's package.json, in a checkout and when installed. */
export const packageRoot: string = dirname(findPackageJSON(import.meta.url)!);
