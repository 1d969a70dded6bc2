import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { Router, type RequestHandler } from 'express';
import { packageRoot } from '../infra/package-root.ts';
import { TenonError } from '../sdk/contracts/error.ts';

function sendScript(folder: string, name: string = folder): RequestHandler {
  let script: { plain: Buffer; compressed: Buffer } | undefined;
  return async (request, response) => {
    if (!script) {
      const plain = await readFile(join(packageRoot, 'dist/browser', folder, `${name}.js`)).catch(() => {
        throw new TenonError('UNAVAILABLE', 'The widget is not built. "npm start" builds it.');
      });
      script = { plain, compressed: await promisify(gzip)(plain, { level: 9 }) };
    }
    response.type('js').vary('accept-encoding').set({
      // The address stays while fixes change its content, so it is not immutable.
      'cache-control': 'public, max-age=300, stale-while-revalidate=86400',
      'access-control-allow-origin': '*',
      'cross-origin-resource-policy': 'cross-origin',
    });
    if (request.acceptsEncodings('gzip')) response.set('content-encoding', 'gzip').send(script.compressed);
    else response.send(script.plain);
  };
}

/** The scripts that hosts' pages load. */
export function widgetRoutes(): Router {
  const router = Router();
  for (const name of ['loader', 'chat', 'builder']) router.get(`/widget/v1/${name}.js`, sendScript(name));
  router.get('/widget/v1/editor.js', sendScript('builder', 'editor'));
  return router;
}
