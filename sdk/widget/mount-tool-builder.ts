import { importScript } from './import-script.ts';
import type { Awaitable } from './options.ts';
import { findContainer, takePlace, toBaseUrl } from './place.ts';

/** A change to what the tenant's agent can call. */
export interface ToolChange {
  type: 'published' | 'rolledBack' | 'disabled' | 'enabled' | 'deleted' | 'connected' | 'disconnected';
  implementationId: string;
}

export interface MountToolBuilderOptions {
  /** Where browsers reach Tenon. */
  baseUrl: string;
  /** An element, or its selector. The builder takes its width, and is as tall as it needs to be. */
  container: Element | string;
  /** A new `builder-token` from your backend, which names the tenant and extension. Called again when one expires. */
  getToken(): Awaitable<string>;
  /** By default, the page's own `color-scheme`. */
  theme?: 'light' | 'dark' | 'system';
  onChange?(change: ToolChange): void;
}

export interface ToolBuilderWidget {
  destroy(): void;
}

/** What `builder.js` exports. */
export interface BuilderModule {
  startBuilder(options: MountToolBuilderOptions & { container: Element }): ToolBuilderWidget;
}

/** Lets one tenant create, test and publish tools inside your page. */
export async function mountToolBuilder(options: MountToolBuilderOptions): Promise<ToolBuilderWidget> {
  if (!options.baseUrl || !options.container || !options.getToken) {
    throw new Error('mountToolBuilder needs baseUrl, container and getToken.');
  }
  const baseUrl = toBaseUrl(options.baseUrl);
  const container = findContainer(options.container);
  let started: ToolBuilderWidget | undefined;
  let isDestroyed = false;
  const widget: ToolBuilderWidget = {
    destroy() {
      isDestroyed = true;
      started?.destroy();
    },
  };
  takePlace(container, 'builder', widget);
  const { startBuilder } = await importScript<BuilderModule>(`${baseUrl}/widget/v1/builder.js`);
  if (!isDestroyed) started = startBuilder({ ...options, baseUrl, container });
  return widget;
}
