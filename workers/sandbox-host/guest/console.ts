import type { Effects } from '../../../activities/sandbox/protocol.ts';
import type { LogLine } from '../../../sdk/contracts/execution.ts';

export function createConsole(effects: () => Effects): object {
  const MOST_LINES = 100;
  const LONGEST_LINE = 2000;
  let lines = 0;

  function show(value: unknown): string {
    if (value instanceof Error) return `${value.name}: ${value.message}`;
    if (typeof value !== 'object' || value === null) return String(value);
    try {
      return JSON.stringify(value, (_key, item) =>
        item instanceof Map || item instanceof Set ? [...item] : item,
      );
    } catch {
      return Object.prototype.toString.call(value);
    }
  }

  function format([first, ...rest]: unknown[]): string {
    const fill = (mark: string): string => (rest.length > 0 ? show(rest.shift()) : mark);
    const start = typeof first === 'string' ? first.replace(/%[sdifjoO]/g, fill) : show(first);
    return [start, ...rest.map(show)].join(' ');
  }

  function record(level: LogLine['level'], message: string): void {
    const { logs } = effects();
    if (message.length <= LONGEST_LINE + 1) logs[logs.length] = { level, message };
  }

  function writer(level: LogLine['level']): (...values: unknown[]) => void {
    return (...values) => {
      if (++lines === MOST_LINES + 1) record('warn', `Only the first ${MOST_LINES} lines of a run are kept.`);
      if (lines > MOST_LINES) return;
      const message = values.length > 0 ? `${format(values)}` : '';
      record(level, message.length > LONGEST_LINE ? `${message.slice(0, LONGEST_LINE)}…` : message);
    };
  }

  const [debug, info] = [writer('debug'), writer('info')];
  const ignored = ['assert', 'count', 'group', 'groupCollapsed', 'groupEnd', 'time', 'timeLog', 'timeEnd'];
  return {
    ...Object.fromEntries(ignored.map((name) => [name, () => {}])),
    debug,
    trace: debug,
    info,
    log: info,
    dir: info,
    table: info,
    warn: writer('warn'),
    error: writer('error'),
  };
}
