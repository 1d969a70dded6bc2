import { Fragment, type ComponentChildren, type VNode } from 'preact';
import { CopyButton } from './button.tsx';
import { formatJson, formatMoment } from './format.ts';

export interface Column<Row> {
  title: string;
  cell(row: Row): ComponentChildren;
  /** Right-aligned, for numbers and buttons. */
  end?: boolean;
  /** Only a screen reader gets the title. */
  untitled?: boolean;
}

export interface TableProps<Row> {
  label: string;
  columns: Column<NoInfer<Row>>[];
  rows: Row[];
  rowKey(row: Row): string | number;
  /** Makes the whole row a link. */
  href?(row: Row): string;
}

export function Table<Row>({ label, columns, rows, rowKey, href }: TableProps<Row>): VNode {
  return (
    <div class="table-frame" role="group" aria-label={label} tabIndex={0}>
      <table class="table" aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, end, untitled }) => (
              <th key={title} scope="col" class={end ? 'end' : undefined}>
                <span class={untitled ? 'visually-hidden' : undefined}>{title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)}>
              {columns.map(({ title, end, cell }, index) => (
                <td key={title} class={end ? 'end' : undefined}>
                  {href && index === 0 ? (
                    <a class="row-link" href={href(row)}>
                      {cell(row)}
                    </a>
                  ) : (
                    (cell(row) ?? <span class="muted">–</span>)
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Names and values. One with no value is left out. */
export function Facts({ items }: { items: Record<string, ComponentChildren> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(items)
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

export function CodeBlock({ text }: { text: string }): VNode {
  return (
    <div class="code">
      <pre tabIndex={0}>{text}</pre>
      <CopyButton text={text} />
    </div>
  );
}

export function JsonBlock({ value }: { value: unknown }): VNode {
  return <CodeBlock text={formatJson(value)} />;
}

export function Disclosure({ summary, children }: { summary: string; children: ComponentChildren }): VNode {
  return (
    <details>
      <summary>{summary}</summary>
      {children}
    </details>
  );
}

export function Time({ value, exact }: { value: string | Date; exact?: boolean }): VNode {
  const moment = new Date(value);
  const full = moment.toLocaleString('en', { dateStyle: 'medium', timeStyle: 'long' });
  return (
    <time class={exact ? undefined : 'muted'} dateTime={moment.toISOString()} title={full}>
      {exact ? full : formatMoment(moment)}
    </time>
  );
}
