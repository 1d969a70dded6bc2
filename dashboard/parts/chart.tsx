import type { VNode } from 'preact';

export interface ChartProps {
  title: string;
  /** The headline figure, and a second one beside it. */
  figure: string;
  aside?: string;
  tone?: 'accent' | 'bad';
  shape?: 'bars' | 'line';
  points: { day: string; value: number | null }[];
  format(value: number): string;
}

/** The least round number that is at least `value`, and whose half is whole. */
function roundCeiling(value: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [2, 3, 4, 6, 8, 10].map((step) => step * magnitude).find((top) => top >= value && top % 2 === 0)!;
}

function formatDay(day: string): string {
  return new Date(day).toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });
}

/** A day with no value breaks the line. A lone point shows as a dot, by its round cap. */
function Line({ points, top }: Pick<ChartProps, 'points'> & { top: number }): VNode {
  const steps = points.map(({ value }, index) => {
    if (value === null) return '';
    const place = `${index + 0.5} ${100 - (value / top) * 100}`;
    return typeof points[index - 1]?.value === 'number' ? `L${place}` : `M${place}h0`;
  });
  return (
    <svg viewBox={`0 0 ${points.length} 100`} preserveAspectRatio="none">
      <path d={steps.join('')} />
    </svg>
  );
}

export function Chart({
  title,
  figure,
  aside,
  tone = 'accent',
  shape = 'bars',
  points,
  format,
}: ChartProps): VNode {
  const top = roundCeiling(Math.max(...points.map(({ value }) => value ?? 0)));
  const readings = points.map(
    ({ day, value }) => `${formatDay(day)}: ${value === null ? 'no calls' : format(value)}`,
  );
  return (
    <section class={`card chart ${shape}`} data-tone={tone}>
      <h2>{title}</h2>
      <p>
        <strong>{figure}</strong> <span class="muted small">{aside}</span>
      </p>
      <div class="plot" role="img" aria-label={`${title} by day. ${readings.join('; ')}`}>
        <div class="plot-scale">
          {[top, top / 2, 0].map((mark) => (
            <span key={mark}>{mark === 0 ? 0 : format(mark)}</span>
          ))}
        </div>
        <div class="plot-area">
          {shape === 'line' && <Line points={points} top={top} />}
          {points.map(({ day, value }, index) => (
            <div key={day} data-reading={readings[index]}>
              {!!value && <i style={{ height: `${(value / top) * 100}%` }} />}
            </div>
          ))}
        </div>
        <div class="plot-days">
          <span>{formatDay(points[0]!.day)}</span>
          <span>Today</span>
        </div>
      </div>
    </section>
  );
}
