import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import express from 'express';

interface Ticket {
  id: number;
  subject: string;
  status: 'open' | 'closed';
}

/** The API that openapi.yaml describes, on loopback. It keeps its tickets in memory. */
export async function startHelpdesk(
  apiKey: string,
  port: number = 0,
): Promise<AsyncDisposable & { url: string }> {
  const tickets: Ticket[] = [{ id: 1, subject: 'The invoice has the wrong address', status: 'closed' }];
  const app = express().use(express.json());

  app.get('/openapi.yaml', (_request, response) =>
    response.sendFile('openapi.yaml', { root: import.meta.dirname }),
  );
  app.use((request, response, next) => {
    if (request.get('x-api-key') === apiKey) next();
    else response.status(401).json({ message: 'Send your key in X-Api-Key.' });
  });
  app.get('/v1/tickets', ({ query }, response) => {
    response.json({ tickets: tickets.filter(({ status }) => status === (query.status ?? status)) });
  });
  app.post('/v1/tickets', ({ body }, response) => {
    if (typeof body?.subject !== 'string')
      return void response.status(422).json({ message: 'A ticket needs a subject.' });
    const ticket: Ticket = { id: tickets.length + 1, subject: body.subject, status: 'open' };
    tickets.push(ticket);
    response.status(201).json(ticket);
  });
  app.post('/v1/tickets/:id/close', ({ params }, response) => {
    const ticket = tickets.find(({ id }) => String(id) === params.id);
    if (!ticket) return void response.status(404).json({ message: 'There is no such ticket.' });
    ticket.status = 'closed';
    response.json(ticket);
  });

  const server = app.listen(port, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await server[Symbol.asyncDispose]();
    },
  };
}
