import { LONG_NUMBER, parseJson, reviveInteger } from '../../../sdk/contracts/json.ts';
import { limits } from '../../../sdk/contracts/limits.ts';
import { createConsole } from './console.ts';
import { detached, list } from './detached.ts';
import { createEncoding } from './encoding.ts';
import { installGlobals } from './globals.ts';
import { createHttp } from './http.ts';
import { describeException, installRuntime } from './runtime.ts';
import { createStructuredClone } from './structured-clone.ts';
import { createTimers } from './timers.ts';
import { createUrl } from './url.ts';

/**
 * The functions in this folder run inside the isolate, from their own source text. So each may use only
 * the language, `limits`, and the other functions in this list.
 */
const functions = [
  createConsole,
  createEncoding,
  createHttp,
  createStructuredClone,
  createTimers,
  createUrl,
  describeException,
  detached,
  installGlobals,
  installRuntime,
  list,
  parseJson,
  reviveInteger,
];

/** A script whose value is `installRuntime`. V8 compiles each of its functions only when it is first called. */
export const guestSource: string = `(() => {
  'use strict';
  const LONG_NUMBER = ${LONG_NUMBER};
  const limits = ${JSON.stringify(limits)};
  const setPrototypeOf = Object.setPrototypeOf;
  ${functions.join('\n')}
  return installRuntime;
})()`;
