import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { CopyButton } from '../../widget/ui/button.tsx';

export type Filters = Record<string, string | undefined>;

/** A path with those filters that have a value. */
export function link(path: string, filters: Record<string, string | null | undefined>): string {
  const search = new URLSearchParams(
    Object.entries(filters).filter((entry): entry is [string, string] => !!entry[1]),
  );
  return search.size > 0 ? `${path}?${search}` : path;
}

export function pathTo(section: string, id: string): string {
  return `/${section}/${encodeURIComponent(id)}`;
}

/** Filters live in the address, so that a list can be reloaded and shared. A change returns to the first page. */
export function useFilters(): [Filters, (changes: Filters) => void] {
  const { path, query, route } = useLocation();
  return [query, (changes) => route(link(path, { ...query, cursor: undefined, ...changes }), true)];
}

export function TenantLink({ id, none = 'Shared' }: { id: string | null; none?: string }): VNode {
  return id === null ? <span class="muted">{none}</span> : <a href={pathTo('tenants', id)}>{id}</a>;
}

export function Id({ value }: { value: string }): VNode {
  return (
    <span class="id">
      <code>{value}</code>
      <CopyButton text={value} label="Copy the id" />
    </span>
  );
}
