import assert from 'node:assert/strict';
import { generationScript, json } from '../../support/generation.ts';
import { API_HOST } from '../api.ts';
import { api, model, tenon } from '../bench.ts';
import { measure, work } from '../measure.ts';
import type { Row } from '../table.ts';
import { extension } from '../tools.ts';
import { COMPARED, specs, unseen } from './imports.ts';

function referenceOf(bytes: number) {
  const section = (
    id: number,
  ) => `<h2>Read report ${id}</h2><p>Gives <a href="#${id}">report ${id}</a> as JSON.</p>
    <table><tr><th>Name<th>Meaning<tr><td><code>from</code><td>The first day<tr><td><code>to</code><td>The last day</table>
    <pre><code class="language-sh">curl https://${API_HOST}/reports/${id} -H "X-Api-Key: $KEY"</code></pre>`;
  const sections = Array.from({ length: Math.ceil(bytes / section(100).length) }, (_, id) => section(id));
  return `<main><h1>Reports ${crypto.randomUUID()}</h1>${sections.join('')}</main>`;
}

/** A whole generation turn that reads the link, and in which the scripted planner at once asks a question. */
function readingLink(name: string, type: string, format: string, write: () => string): Row {
  return {
    name: `read documentation, ${name}`,
    async run(bench) {
      const [{ pages }, { authoring }] = [await bench.get(api), await bench.get(extension)];
      const server = await bench.get(model);
      const plan = json({ status: 'clarification', reply: 'Which?', questions: ['Which?'] });
      const usual = server.script;
      server.script = generationScript({ plan });
      let session: Awaited<ReturnType<typeof authoring.create>>;
      const timed = work({
        pid: (await bench.get(tenon)).pid,
        async prepare(turn) {
          const body = write();
          server.requests.length = 0;
          pages.set('/docs', (_request, response) => response.setHeader('content-type', type).end(body));
          const documentation = [`https://${API_HOST}/docs`];
          session = await authoring.create({ tenantId: `reader-${turn}`, documentation });
        },
        send: () => session.prompt('A tool that reads a report.'),
        check() {
          assert.deepEqual(
            session.state.sources.map((source) => source.format),
            [format],
          );
          assert.match(session.state.messages.at(-1)!.content, /Which\?/);
        },
      });
      return measure({ tenon: timed }, { count: 3 }).finally(() => (server.script = usual));
    },
  };
}

export const documentationRows: Row[] = [
  readingLink('a 100 kB page', 'text/html', 'html', () => referenceOf(100_000)),
  readingLink('a 1 MB page', 'text/html', 'html', () => referenceOf(1_000_000)),
  ...(specs.includes(COMPARED)
    ? [readingLink(COMPARED, 'text/yaml', 'openapi', () => unseen(COMPARED))]
    : []),
];
