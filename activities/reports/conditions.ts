import { sql, type RawBuilder } from 'kysely';

/** One filter of a list, or something falsy when it was not asked for. */
export type Condition = RawBuilder<unknown> | false | '' | undefined;

export function allOf(conditions: Condition[]): RawBuilder<boolean> {
  return sql`${sql.join([sql`true`, ...conditions.filter(Boolean)], sql` and `)}`;
}
