import { basic, bearer, KEY, withKey, type Task } from './task.ts';

const [text, integer] = [{ type: 'string' }, { type: 'integer' }];
const object = (properties: object) => ({ type: 'object', properties });
const list = (items: object) => ({ type: 'array', items });
const content = (schema: object) => ({ content: { 'application/json': { schema } } });
const parameter = (place: string, name: string, schema: object = text, more = {}) => ({
  name,
  in: place,
  required: place === 'path',
  schema,
  ...more,
});

function operation(operationId: string, summary: string, parameters: object[], reply: object, body?: object) {
  return {
    operationId,
    summary,
    parameters,
    requestBody: body && { required: true, ...content(body) },
    responses: { 200: { description: 'OK', ...content(reply) } },
  };
}

function describe(host: string, paths: object, scheme: object = { type: 'http', scheme: 'bearer' }) {
  const general = {
    openapi: '3.0.3',
    info: { title: host, version: '1' },
    servers: [{ url: `https://${host}` }],
  };
  return JSON.stringify({
    ...general,
    security: [{ main: [] }],
    components: { securitySchemes: { main: scheme } },
    paths,
  });
}

/** Enough other operations that the file has to be selected from. */
const crowd = [
  'room',
  'guest',
  'rate',
  'folio',
  'shift',
  'door',
  'meal',
  'spa',
  'car',
  'tour',
  'gift',
  'loan',
].flatMap((noun) =>
  [
    'notes',
    'photos',
    'tags',
    'history',
    'owners',
    'alerts',
    'files',
    'links',
    'tasks',
    'costs',
    'ratings',
    'limits',
    'rules',
    'slots',
    'codes',
  ].map((part) => [
    `/${noun}s/{id}/${part}`,
    {
      get: operation(
        `list_${noun}_${part}`,
        `Lists the ${part} of one ${noun}, the newest first`,
        [parameter('path', 'id')],
        list(object({ id: text, label: text, createdAt: text })),
      ),
    },
  ]),
);

export const openApiTasks: Task[] = [
  {
    name: 'openapi: a plain read',
    documentation: describe(
      'api.lark.test',
      {
        '/books/{isbn}': {
          get: operation('getBook', 'Reads a book', [parameter('path', 'isbn')], object({ title: text })),
        },
      },
      { type: 'apiKey', in: 'header', name: 'Lark-Key' },
    ),
    request: "One tool that takes {isbn} and returns the API's book unchanged.",
    setup: withKey,
    input: { isbn: '978-1' },
    calls: [
      {
        request: 'GET https://api.lark.test/books/978-1',
        headers: { 'lark-key': KEY },
        reply: { title: 'Tides' },
      },
    ],
    output: { title: 'Tides' },
  },
  {
    name: 'openapi: a write, behind a Redoc page',
    documentation: 'https://docs.seal.test/',
    pages: {
      'https://docs.seal.test/': '<!doctype html><redoc spec-url="/description.json"></redoc>',
      'https://docs.seal.test/description.json': describe(
        'api.seal.test',
        {
          '/tasks': {
            post: operation(
              'createTask',
              'Creates a task',
              [],
              object({ id: integer }),
              object({ title: text, priority: { ...integer, description: '1 is urgent, 3 is normal' } }),
            ),
          },
        },
        { type: 'http', scheme: 'basic' },
      ),
    },
    request: 'One tool that takes {title}, creates an urgent task and returns {id}.',
    setup: { password: KEY, '.': 'task-maker' },
    input: { title: 'Mend the roof' },
    calls: [
      {
        request: 'POST https://api.seal.test/tasks',
        headers: basic(`task-maker:${KEY}`),
        json: { title: 'Mend the roof', priority: 1 },
        reply: { id: 41 },
      },
    ],
    output: { id: 41 },
  },
  {
    name: 'openapi: two steps, with client credentials',
    documentation: describe(
      'api.puma.test',
      {
        '/users': {
          get: operation(
            'findUsers',
            'Finds users by e-mail address',
            [parameter('query', 'email')],
            list(object({ id: text })),
          ),
        },
        '/users/{id}/suspension': {
          put: operation(
            'suspendUser',
            'Suspends a user',
            [parameter('path', 'id')],
            object({ until: text }),
            object({ days: integer }),
          ),
        },
      },
      {
        type: 'oauth2',
        flows: { clientCredentials: { tokenUrl: 'https://id.puma.test/token', scopes: {} } },
      },
    ),
    request: 'One tool that takes {email, days}, suspends that user and returns {until}.',
    setup: { secret: KEY, '.': 'client-two' },
    input: { email: 'z@p.test', days: 5 },
    calls: [
      {
        request: 'POST https://id.puma.test/token',
        form: { grant_type: 'client_credentials' },
        accepts: ({ headers, body }) =>
          headers.authorization === basic(`client-two:${KEY}`).authorization || body.includes(KEY),
        reply: { access_token: 'puma-token', token_type: 'Bearer' },
      },
      {
        request: 'GET https://api.puma.test/users?email=z%40p.test',
        headers: bearer('puma-token'),
        reply: [{ id: 'u31' }],
      },
      {
        request: 'PUT https://api.puma.test/users/u31/suspension',
        headers: bearer('puma-token'),
        json: { days: 5 },
        reply: { until: '2027-03-01' },
      },
    ],
    output: { until: '2027-03-01' },
  },
  {
    name: 'openapi: token paging, and a comma-separated list',
    documentation: describe('api.dove.test', {
      '/files': {
        get: operation(
          'listFiles',
          'Lists files. The last page has no nextPageToken',
          [parameter('query', 'kinds', list(text), { explode: false }), parameter('query', 'pageToken')],
          object({ files: list(object({ bytes: integer })), nextPageToken: text }),
        ),
      },
    }),
    request:
      'One tool that takes {kinds}, a list, and returns {bytes}, the total size of all files of those kinds.',
    setup: withKey,
    input: { kinds: ['pdf', 'png'] },
    calls: [
      {
        request: 'GET https://api.dove.test/files?kinds=pdf,png',
        without: ['pageToken'],
        headers: bearer(),
        reply: { files: [{ bytes: 700 }], nextPageToken: 'page-b' },
      },
      {
        request: 'GET https://api.dove.test/files?kinds=pdf,png&pageToken=page-b',
        headers: bearer(),
        reply: { files: [{ bytes: 30 }, { bytes: 4 }] },
      },
    ],
    output: { bytes: 734 },
  },
  {
    name: 'openapi: one operation among 181',
    documentation: describe('api.swan.test', {
      ...Object.fromEntries(crowd),
      '/rooms/{id}/housekeeping': {
        get: operation(
          'getHousekeeping',
          'Tells whether a room has been cleaned',
          [parameter('path', 'id')],
          object({ state: { enum: ['clean', 'dirty'], ...text } }),
        ),
      },
    }),
    request: 'One tool that takes {room}, an id, and returns {clean} as a boolean.',
    setup: withKey,
    input: { room: '204' },
    calls: [
      {
        request: 'GET https://api.swan.test/rooms/204/housekeeping',
        headers: bearer(),
        reply: { state: 'dirty' },
      },
    ],
    output: { clean: false },
  },
  {
    name: 'openapi: Swagger 2.0 in YAML, with a long id',
    documentation: `swagger: "2.0"
info: { title: Yak, version: "1" }
host: api.yak.test
basePath: /v3
schemes: [https]
securityDefinitions:
  key: { type: apiKey, in: query, name: access_key }
security: [{ key: [] }]
paths:
  /posts/latest:
    get:
      operationId: latestPost
      summary: Reads the newest post
      responses:
        "200":
          description: OK
          schema: { type: object, properties: { id: { type: integer, format: int64 } } }
`,
    request: 'One tool with no input that returns {id} of the newest post, as a string.',
    setup: withKey,
    input: {},
    calls: [
      {
        request: `GET https://api.yak.test/v3/posts/latest?access_key=${KEY}`,
        reply: { id: 1234567890123456789n },
      },
    ],
    output: { id: '1234567890123456789' },
  },
];
