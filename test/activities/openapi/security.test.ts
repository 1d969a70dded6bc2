import { expect, test } from 'vitest';
import { convert, describeApi, HOST, jsonBody } from './descriptions.ts';

const code = {
  authorizationUrl: 'https://id.example.test/authorize/?prompt=consent',
  tokenUrl: '/token',
  scopes: { read: '', write: '' },
};
const securitySchemes = {
  key: { type: 'apiKey', in: 'header', name: 'X-Key' },
  bearer: { type: 'http', scheme: 'Bearer' },
  basic: { type: 'http', scheme: 'basic' },
  cookie: { type: 'apiKey', in: 'cookie', name: 'sessionid' },
  token: { type: 'http', scheme: 'token' },
  digest: { type: 'http', scheme: 'digest' },
  implicit: { type: 'oauth2', flows: { implicit: { authorizationUrl: code.authorizationUrl } } },
  oauth: {
    type: 'oauth2',
    flows: { authorizationCode: code, clientCredentials: { tokenUrl: code.tokenUrl, scopes: { read: '' } } },
  },
  local: { type: 'oauth2', flows: { clientCredentials: { tokenUrl: 'http://localhost:9000/token' } } },
};

function secured(perOperation: unknown[], options = {}) {
  const paths = Object.fromEntries(
    perOperation.map((security, index) => [`/p${index}`, { get: { security } }]),
  );
  return convert(describeApi(paths, { components: { securitySchemes } }), options);
}

const fieldsOf = ({ artifact }: ReturnType<typeof convert>) =>
  artifact.setupSchema!.map(({ key, required }) => (required ? key : `${key}?`));

test.each([
  ['the simplest of several ways', [[{ basic: [] }, { bearer: [] }]], {}, ['bearer']],
  [
    'the way that was asked for',
    [[{ basic: [] }, { bearer: [] }]],
    { auth: { scheme: 'basic' } },
    ['basic_username', 'basic_password?'],
  ],
  ['a key rather than a session cookie', [[{ cookie: [] }, { key: [] }]], {}, ['key']],
  ['the one way that serves every operation', [[{ bearer: [] }, { key: [] }], [{ key: [] }]], {}, ['key']],
  ['both schemes of one way', [[{ key: [], bearer: [] }]], {}, ['key', 'bearer']],
  ['nothing for an open operation', [[]], {}, []],
  ['an optional key for an operation that is open too', [[{}, { key: [] }]], {}, ['key?']],
  ['no OAuth client for an operation that is open too', [[{}, { oauth: [] }]], {}, []],
  ['a way that Tenon can use', [[{ digest: [] }, { key: [] }]], {}, ['key']],
  ['a pasted token for a flow that Tenon does not run', [[{ implicit: [] }]], {}, ['implicit']],
  ['a pasted token where the token endpoint cannot be reached', [[{ local: [] }]], {}, ['local']],
  ['a declared scheme that the file never applies', [undefined], {}, ['bearer']],
])('setup asks for %s', (_name, security, options, fields) => {
  expect(fieldsOf(secured(security, options))).toEqual(fields);
});

test('an operation whose only scheme cannot be used is skipped', () => {
  const { skipped } = secured([[{ digest: [] }], [{ missing: [] }], []]);
  expect(skipped.map(({ reason }) => reason)).toEqual([
    expect.stringContaining('is digest'),
    expect.stringContaining('not declared'),
  ]);
});

test("a shared authorization code flow has the account's client and only the scopes in use", () => {
  const { artifact } = secured([[{ oauth: ['write'] }]], { shared: true, auth: { per: 'user' } });
  expect(artifact.oauth).toMatchObject([
    {
      label: 'Example',
      authorizationUrl: code.authorizationUrl,
      tokenUrl: `https://${HOST}/token`,
      scopes: ['write'],
      per: 'user',
      tokenHosts: [HOST],
    },
  ]);
  expect(artifact.setupSchema).toMatchObject(Array(2).fill({ providedBy: 'account', usage: 'exchange' }));
});

test.each([
  ['?scope=a%20b&prompt=consent', [], '?prompt=consent', ['a', 'b']],
  ['?scope=a', ['read'], '', ['read']],
  ['?response_mode=form_post#top', ['read'], '', ['read']],
])('a consent page whose address ends in %s is imported', (written, needed, kept, scopes) => {
  const page = 'https://id.example.test/authorize';
  const flows = { authorizationCode: { ...code, authorizationUrl: page + written } };
  const components = { securitySchemes: { oauth: { type: 'oauth2', flows } } };
  const { artifact } = convert(
    describeApi({ '/a': { get: { security: [{ oauth: needed }] } } }, { components }),
  );
  expect(artifact.oauth).toMatchObject([{ authorizationUrl: page + kept, scopes }]);
});

test("a bearer scheme can take the signed-in user's own token", () => {
  expect(
    secured([[{ bearer: [] }]], { shared: true, auth: { flow: 'delegated' } }).artifact.setupSchema,
  ).toMatchObject([{ type: 'delegated' }]);
});

test('a parameter that is a credential goes to setup, and not to the model', () => {
  const parameters = [
    { name: 'X-API-Key', in: 'header', required: true },
    { name: 'key', in: 'query' },
  ];
  const conversion = convert(describeApi({ '/a': { get: { parameters } }, '/b': { get: { parameters } } }));
  expect(fieldsOf(conversion)).toEqual(['X-API-Key']);
  expect(Object.keys(conversion.artifact.resources[0]!.inputSchema.properties!)).toEqual(['key']);
});

test('the connection test is a harmless read, even one that was not imported', () => {
  const paths = {
    '/logout': { get: {} },
    '/a/{id}': { get: {} },
    '/a': { get: {}, post: {} },
    '/users/me': { get: {} },
  };
  const document = describeApi(paths, { security: [{ key: [] }], components: { securitySchemes } });
  expect(convert(document, { operations: ['post_a'] }).artifact.implementationPlan!.connectionTest).toEqual({
    kind: 'request',
    url: `https://${HOST}/v1/users/me`,
    credentials: [{ credential: 'key', in: 'header', name: 'X-Key' }],
  });
});

test('a field that repeats the bearer token is not an input, and another token is', () => {
  const token = (description: string) => ({ type: 'string', description });
  const post = (field: object) => ({
    post: { requestBody: jsonBody({ properties: { token: field, text: {} }, required: ['token'] }) },
  });
  const paths = {
    '/query': {
      get: {
        parameters: [{ name: 'token', in: 'query', required: true, description: 'Authentication token.' }],
      },
    },
    '/body': post(token('Authentication token. Requires a scope.')),
    '/card': post(token("The card's token.")),
  };
  const { resources } = convert(
    describeApi(paths, { security: [{ bearer: [] }], components: { securitySchemes } }),
  ).artifact;
  const names = resources.map(({ inputSchema }) =>
    Object.keys((inputSchema.properties!.body ?? inputSchema).properties!),
  );
  expect(names).toEqual([[], ['text'], ['token', 'text']]);
});

test('the HTTP scheme "token" keeps its own word', () => {
  expect(secured([[{ token: [] }]]).artifact.implementationPlan.connectionTest.credentials).toEqual([
    { credential: 'token', in: 'header', name: 'Authorization', prefix: 'Token ' },
  ]);
});

test('the HTTP scheme "noauth" asks for nothing', () => {
  const components = { securitySchemes: { none: { type: 'http', scheme: 'noauth' } } };
  const paths = { '/a': { get: { security: [{ none: [] }] } } };
  expect(fieldsOf(convert(describeApi(paths, { components })))).toEqual([]);
});
