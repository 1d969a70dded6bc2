/** Makes a page from a query that asked for one row more than `limit`, ordered by id. */
export function toPage<Row extends { id: string }, Item>(
  rows: Row[],
  limit: number,
  toItem: (row: Row) => Item,
): { items: Item[]; nextCursor: string | null } {
  return {
    items: rows.slice(0, limit).map(toItem),
    nextCursor: rows.length > limit ? rows[limit - 1]!.id : null,
  };
}
