// What a page tells a turn, and what a turn gives a page. The widget bundles this file, so it imports no zod.

export type Scalar = string | number | boolean;

/** What the user is looking at. It is untrusted: it grounds words such as "this one", and selects nothing. */
export interface PageContext {
  locale?: string;
  route?: string;
  pageType?: string;
  activeFilters?: Record<string, Scalar | Scalar[] | null | undefined>;
  selectedResourceId?: string | number | null;
  visibleResultIds?: (string | number)[];
}

/** `page_context` on the wire. */
export interface PageContextRequest {
  locale?: string;
  route?: string;
  page_type?: string;
  active_filters?: Record<string, Scalar | Scalar[]>;
  selected_resource_id?: string;
  visible_result_ids?: string[];
}

export const pageContextLimits = {
  filters: 20,
  valuesPerFilter: 8,
  visibleResults: 20,
  stringLength: 512,
  characters: 8192,
} as const;

export const hostSearchLimits = {
  controls: 20,
  valuesPerControl: 50,
  stringLength: 512,
  characters: 8192,
} as const;

/** Null or an empty array clears a control. */
export type ControlValue = Scalar | Scalar[] | null;
export type Controls = Record<string, ControlValue>;

/** `host_search_context`: the host's search view as it was when the user sent the message. */
export interface HostSearchContext {
  target: string;
  /** The host's exact allowlist. */
  controls: string[];
  revision: string;
  /** Comes back in the command, which the host applies at most once. */
  nonce: string;
  /** The value of every control at `revision`. Without it, the channel is outbound only. */
  snapshot?: { revision: string; controls: Controls };
}

/** `host_search`: the filters of the turn's last successful lookup, for every mapped control. */
export interface HostSearchCommand {
  target: string;
  nonce: string;
  expected_revision: string;
  controls: Controls;
}

/** One record of a lookup, in the fields that the action's review allows. Every string is plain text. */
export interface Card {
  /** The action that found it. */
  action: string;
  title: string;
  subtitle?: string;
  description?: string;
  /** `https:` only. */
  image_url?: string;
  /** `https:`, `http:` or a path from the host's root. */
  url?: string;
  fields: { label: string; value: string }[];
}

/** A lookup that succeeded in a turn that then failed. */
export interface LookupOutcome {
  action: string;
  returned_count: number;
  total_count: number | null;
  /** Only when this is true does a count of zero mean "no matches". */
  total_count_known: boolean;
  /** False for results that are not those of the latest filters. */
  current_filters_confirmed: boolean;
  cards: Card[];
}

/** Where the user connects an account that a tool needs. The model never sees the address. */
export interface ConnectLink {
  label: string;
  url: string;
  /** Whether an earlier grant has stopped working. */
  reconnect: boolean;
  expires_at: string;
}

/** The fields that a turn's lookups add to its response. */
export interface TurnExtras {
  cards: Card[];
  connect_links: ConnectLink[];
  host_search?: HostSearchCommand;
  lookup_outcomes?: LookupOutcome[];
}

function isScalar(value: unknown, stringLength: number): value is Scalar {
  if (typeof value === 'string') return value.length <= stringLength;
  return typeof value === 'boolean' || Number.isFinite(value);
}

/** Whether a value is a set of controls within `hostSearchLimits`. */
export function isControls(value: unknown): value is Controls {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return false;
  const { controls, valuesPerControl, stringLength, characters } = hostSearchLimits;
  const isValue = (item: unknown): boolean =>
    Array.isArray(item)
      ? item.length <= valuesPerControl && item.every((entry) => isScalar(entry, stringLength))
      : item === null || isScalar(item, stringLength);
  const values = Object.values(value);
  return values.length <= controls && values.every(isValue) && JSON.stringify(value).length <= characters;
}

const isKept = (value: unknown): value is Scalar =>
  value !== '' && isScalar(value, pageContextLimits.stringLength);

/** A value that is too long is left out, since half an id or filter would name something else. */
function toText(value: unknown): string | undefined {
  return isKept(value) && typeof value !== 'boolean' ? String(value) : undefined;
}

function distinct<Value>(
  values: unknown,
  read: (value: unknown) => Value | undefined,
  most: number,
): Value[] {
  const kept = (Array.isArray(values) ? values : []).map(read).filter((value) => value !== undefined);
  return [...new Set(kept)].slice(0, most);
}

function toFilter(value: unknown): Scalar | Scalar[] | undefined {
  if (!Array.isArray(value)) return isKept(value) ? value : undefined;
  const values = distinct(
    value,
    (item) => (isKept(item) ? item : undefined),
    pageContextLimits.valuesPerFilter,
  );
  return values.length > 0 ? values : undefined;
}

/** Validates, deduplicates and bounds page context. What does not fit is dropped, last result ids first. */
export function toPageContextRequest(context: PageContext): PageContextRequest {
  const filters = Object.entries(context.activeFilters ?? {})
    .map(([name, value]) => [name, toFilter(value)] as const)
    .filter(([name, value]) => isKept(name) && value !== undefined)
    .slice(0, pageContextLimits.filters);
  const ids = distinct(context.visibleResultIds, toText, pageContextLimits.visibleResults);
  for (;;) {
    const text = JSON.stringify({
      locale: toText(context.locale),
      route: toText(context.route),
      page_type: toText(context.pageType),
      active_filters: filters.length > 0 ? Object.fromEntries(filters) : undefined,
      selected_resource_id: toText(context.selectedResourceId),
      visible_result_ids: ids.length > 0 ? ids : undefined,
    });
    if (text.length <= pageContextLimits.characters) return JSON.parse(text);
    if ((ids.pop() ?? filters.pop()) === undefined) return {};
  }
}
