interface Mounted {
  destroy(): void;
}

/** An absolute address with no slash at its end. */
export function toBaseUrl(baseUrl: string): string {
  return new URL(baseUrl.trim(), location.href).href.replace(/\/+$/, '');
}

export function findContainer(container: Element | string): Element {
  if (typeof container !== 'string') return container;
  const element = document.querySelector(container);
  if (!element) throw new Error(`Tenon: no element matches "${container}".`);
  return element;
}

/** One widget of each name in a place: a second mount, as in React's strict mode, replaces the first. */
export function takePlace(place: object, name: string, widget: Mounted): void {
  const mounted = place as Record<symbol, Mounted | undefined>;
  const key = Symbol.for(`tenon.${name}`);
  mounted[key]?.destroy();
  mounted[key] = widget;
}
