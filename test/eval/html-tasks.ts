import { basic, bearer, KEY, withKey, type Task } from './task.ts';

const page = (main: string, navigation = '') =>
  `<!doctype html><title>API</title><nav>${navigation}</nav><main>${main}</main><footer>All rights reserved</footer>`;
const BEARER =
  '<h2>Authentication</h2><p>Create an API key in Settings, and send it as <code>Authorization: Bearer KEY</code>.</p>';

/** A task whose documentation is one page. */
function onPage(url: string, main: string) {
  return { documentation: url, pages: { [url]: page(main) }, setup: withKey };
}

export const htmlTasks: Task[] = [
  {
    name: 'html: cursor paging, with authentication on another page',
    documentation: 'https://docs.tern.test/contacts',
    pages: {
      'https://docs.tern.test/contacts': page(
        `<h1>List contacts</h1><pre>GET https://api.tern.test/contacts</pre><table><tr><th>Parameter<th>Meaning<tr><td>after<td>paging.after from the page before</table>
        <pre>{"results": [{"email": "a@b.test"}], "paging": {"after": "x1"}}</pre><p>The last page has no <code>paging</code>.</p>`,
        '<a href="/authentication">Authentication</a><a href="/pricing">Pricing</a>',
      ),
      'https://docs.tern.test/authentication': page(
        '<h1>Authentication</h1><p>Send your private app key as <code>Authorization: Token KEY</code>.</p>',
      ),
    },
    request: 'One tool with no input that returns {emails} of all contacts.',
    setup: withKey,
    input: {},
    calls: [
      {
        request: 'GET https://api.tern.test/contacts',
        without: ['after'],
        headers: { authorization: `Token ${KEY}` },
        reply: { results: [{ email: 'k@t.test' }], paging: { after: 'a+b=' } },
      },
      {
        request: 'GET https://api.tern.test/contacts?after=a%2Bb%3D',
        headers: { authorization: `Token ${KEY}` },
        reply: { results: [{ email: 'l@t.test' }] },
      },
    ],
    output: { emails: ['k@t.test', 'l@t.test'] },
  },
  {
    name: 'html: numbered pages',
    ...onPage(
      'https://docs.hare.test/orders',
      `${BEARER}<h2>GET https://api.hare.test/orders</h2><table><tr><th>Name<th>Required<th>Meaning<tr><td>page<td>yes<td>Counts from 0<tr><td>state<td>no<td>paid or open</table>
      <pre>{"orders": [{"total_cents": 250}], "page_count": 4}</pre>`,
    ),
    request: 'One tool with no input that returns {cents}, the total of all paid orders.',
    input: {},
    calls: [100, 20, 3].map((cents, index) => ({
      request: `GET https://api.hare.test/orders?state=paid&page=${index}`,
      headers: bearer(),
      reply: { orders: [{ total_cents: cents }], page_count: 3 },
    })),
    output: { cents: 123 },
  },
  {
    name: 'html: Link header paging',
    ...onPage(
      'https://docs.newt.test/members',
      `${BEARER}<h2>Members</h2><p>GET https://api.newt.test/teams/{team}/members answers a JSON array such as <code>[{"login": "ann"}]</code>.</p>
      <p>If there are more, the reply has a header like this one:</p><pre>Link: &lt;https://api.newt.test/teams/core/members?from=30&gt;; rel="next"</pre>`,
    ),
    request: 'One tool that takes {team} and returns {logins} of all its members.',
    input: { team: 'ops' },
    calls: [
      {
        request: 'GET https://api.newt.test/teams/ops/members',
        without: ['from'],
        headers: bearer(),
        replyHeaders: { link: '<https://api.newt.test/teams/ops/members?from=z7>; rel="next"' },
        reply: [{ login: 'bo' }],
      },
      {
        request: 'GET https://api.newt.test/teams/ops/members?from=z7',
        headers: bearer(),
        reply: [{ login: 'cy' }],
      },
    ],
    output: { logins: ['bo', 'cy'] },
  },
  {
    name: 'html: find, then create if missing',
    ...onPage(
      'https://docs.pika.test/people',
      `${BEARER}<p>The base URL is https://api.pika.test.</p><h2>GET /people/lookup?email=</h2><p>Answers <code>{"id": "p1"}</code>, or 404 if nobody has that address.</p>
      <h2>POST /people</h2><pre>{"person": {"email": "a@b.test"}}</pre><p>Answers 201 with <code>{"id": "p2"}</code>.</p>`,
    ),
    request: 'One tool that takes {email}, finds that person or creates them, and returns {id, created}.',
    input: { email: 'new+1@p.test' },
    calls: [
      {
        request: 'GET https://api.pika.test/people/lookup?email=new%2B1%40p.test',
        headers: bearer(),
        status: 404,
        reply: { error: 'not found' },
      },
      {
        request: 'POST https://api.pika.test/people',
        headers: bearer(),
        json: { person: { email: 'new+1@p.test' } },
        status: 201,
        reply: { id: 'p55' },
      },
    ],
    output: { id: 'p55', created: true },
  },
  {
    name: 'html: the sandbox host, and the key as a Basic user',
    ...onPage(
      'https://docs.mink.test/refunds',
      `<table><tr><th>Environment<th>Address<tr><td>Live<td>https://api.mink.test<tr><td>Sandbox<td>https://sandbox.mink.test</table>
      <p>Use HTTP Basic with your API key as the user name and an empty password.</p>
      <h2>POST /charges/{id}/refunds</h2><p>The JSON body has <code>amount</code>, an integer in cents. The reply is <code>{"refund_id": "r1"}</code>.</p>`,
    ),
    request:
      'One tool for the sandbox that takes {chargeId, dollars}, refunds that much and returns {refundId}.',
    input: { chargeId: 'ch_3', dollars: 19.99 },
    calls: [
      {
        request: 'POST https://sandbox.mink.test/charges/ch_3/refunds',
        headers: basic(`${KEY}:`),
        json: { amount: 1999 },
        reply: { refund_id: 'r88' },
      },
    ],
    output: { refundId: 'r88' },
  },
  {
    name: 'html: a page that needs JavaScript',
    documentation: 'https://docs.orca.test/',
    pages: {
      'https://docs.orca.test/': '<!doctype html><div id="app"></div><script src="/app.js"></script>',
      'https://docs.orca.test/app.js': `app.innerHTML = ${JSON.stringify(
        `${BEARER}<h2>Cancel a booking</h2><p>Send DELETE https://api.orca.test/bookings/{id}. Add the query parameter <code>notify=false</code> to keep the guest from being mailed. The reply is 204, with no body.</p>`,
      )}`,
    },
    request:
      'One tool that takes {id}, cancels that booking without mailing the guest, and returns {cancelled: true}.',
    setup: withKey,
    input: { id: 'b6' },
    calls: [
      { request: 'DELETE https://api.orca.test/bookings/b6?notify=false', headers: bearer(), status: 204 },
    ],
    output: { cancelled: true },
  },
];
