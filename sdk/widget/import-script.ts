/** Loads a module from Tenon. The comments keep the host's bundler from looking for it at build time. */
export function importScript<Module>(url: string): Promise<Module> {
  return import(/* @vite-ignore */ /* webpackIgnore: true */ url);
}
