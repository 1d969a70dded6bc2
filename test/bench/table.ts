import type { Bench } from './bench.ts';
import type { Figures, Sides } from './measure.ts';

export interface Row {
  name: string;
  /** What the floor and the peer are compared by. The median, if omitted. */
  by?: 'medianMs' | 'p99Ms' | 'perSecond';
  /** `times` is how many times better than the peer Tenon should be. */
  target?: { peer: string; times: number };
  run(bench: Bench): Promise<Sides<Figures> & { note?: string }>;
}

export type Result = Awaited<ReturnType<Row['run']>>;

const HEAD = ['work', 'median', 'p99', 'rate', 'CPU a call', 'peak memory', 'floor', 'peer', 'ratio', 'note'];

function format(value: number | undefined, unit: string) {
  if (value === undefined) return '';
  const digits = value >= 10 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 2 };
  return value.toLocaleString('en', digits) + unit;
}

export const milliseconds = (value: number | undefined) => format(value, ' ms');

export function toCells({ name, by = 'medianMs', target }: Row, { tenon, floor, peer, note }: Result) {
  const show = (side?: Figures) => format(side?.[by], by === 'perSecond' ? '/s' : ' ms');
  const ratio = peer && (by === 'perSecond' ? tenon[by]! / peer[by]! : peer[by] / tenon[by]);
  const verdict = ratio && target && `target ${target.times}×: ${ratio >= target.times ? 'met' : 'missed'}`;
  return [
    name,
    milliseconds(tenon.medianMs),
    // Of fewer calls it would only be the slowest.
    tenon.count >= 100 ? milliseconds(tenon.p99Ms) : '',
    tenon.count >= 20 ? format(tenon.perSecond, '/s') : '',
    milliseconds(tenon.cpuMs),
    format(tenon.peakMb, ' MB'),
    show(floor),
    target ? `${target.peer} ${peer ? show(peer) : 'was not run'}` : '',
    ratio ? `${ratio.toFixed(2)}×` : '',
    [verdict, note].filter(Boolean).join('; '),
  ];
}

/** Markdown that also reads well in a terminal. */
export function toTable(rows: string[][]) {
  const widths = HEAD.map((title, column) =>
    Math.max(title.length, ...rows.map((row) => row[column].length)),
  );
  const line = (cells: string[]) =>
    `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  return [HEAD, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}
