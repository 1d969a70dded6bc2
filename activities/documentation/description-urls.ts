const VIEWER = /SwaggerUI|Redoc|createApiReference|"urls?"\s*:/;
const SETTING = /(?:\b(?:url|specUrl|configUrl)["']?\s*:|Redoc\.init\()\s*["'`]([^"'`\s]{1,2000})["'`]/g;

/** Absolute web addresses, without fragments. Anything else is left out. */
export function resolveUrls(targets: string[], base: string): string[] {
  return targets.flatMap((target) => {
    const url = URL.parse(target, base);
    return url && /^https?:$/.test(url.protocol) ? [url.href.split('#')[0]!] : [];
  });
}

export function isDescriptionUrl(url: string): boolean {
  const { pathname } = new URL(url);
  const isData = /\.(?:json|ya?ml)$/i.test(pathname);
  return (isData && /openapi|swagger|spec|api/i.test(pathname)) || pathname.endsWith('/api-docs');
}

/** The addresses in an API viewer's start-up script or configuration file. */
export function urlsInScript(script: string): string[] {
  return VIEWER.test(script) ? Array.from(script.matchAll(SETTING), (match) => match[1]!) : [];
}
