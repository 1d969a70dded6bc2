import { join } from 'node:path';
import express, { Router, type RequestHandler } from 'express';
import helmet from 'helmet';
import { packageRoot } from '../infra/package-root.ts';
import { TenonError } from '../sdk/contracts/error.ts';

const BUNDLES = join(packageRoot, 'dist/browser');

const pageHeaders = helmet({
  contentSecurityPolicy: {
    useDefaults: false,
    directives: {
      defaultSrc: ["'self'"],
      // The chat widget shows an image that the user attaches before it is sent.
      imgSrc: ["'self'", 'data:', 'blob:'],
      objectSrc: ["'none'"],
      baseUri: ["'none'"],
      formAction: ["'self'"],
      frameAncestors: ["'none'"],
    },
  },
  // Whoever terminates TLS decides this, for a domain that Tenon may share.
  strictTransportSecurity: false,
  // The tool builder watches the setup window that it opened.
  crossOriginOpenerPolicy: false,
  xFrameOptions: { action: 'deny' },
});

function sendPage(name: string): RequestHandler {
  return (_request, response, next) => {
    const options = { root: join(BUNDLES, name), headers: { 'cache-control': 'no-store' } };
    response.sendFile('index.html', options, (error) => {
      if (error) next(new TenonError('UNAVAILABLE', 'This page is not built. "npm start" builds it.'));
    });
  };
}

/** A file's name changes with its content, so it can be cached for good. */
function serveFiles(router: Router, name: string): Router {
  return router.use(
    `/pages/${name}/assets`,
    express.static(join(BUNDLES, name, 'assets'), { immutable: true, maxAge: '1y' }),
  );
}

/** The pages that Tenon shows to an account's customers. */
export function pageRoutes(): Router {
  const router = Router();
  for (const [name, paths] of Object.entries({ setup: ['/setup'], connect: ['/connect'] })) {
    serveFiles(router, name);
    router.get(paths, pageHeaders, sendPage(name));
  }
  return router;
}

/** The dashboard finds its own pages, so it answers whatever else a browser navigates to. Mount it last. */
export function dashboardRoute(): Router {
  const onlyPages: RequestHandler = (request, _response, next) =>
    request.path === '/' || request.accepts(['json', 'html']) === 'html' ? next() : next('route');
  return serveFiles(Router(), 'dashboard').get(
    /^\/(?!api\/|v1\/)/,
    onlyPages,
    pageHeaders,
    sendPage('dashboard'),
  );
}
