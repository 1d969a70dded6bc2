import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { expect } from 'vitest';

/** A real SMTP server on loopback. It refuses mail to `bounces@…`. */
export async function startMailbox() {
  const messages: { to: string; body: string }[] = [];
  const server = new SMTPServer({
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    onAuth: ({ username, password }, _session, done) =>
      password === 'p@ss' ? done(null, { user: username }) : done(new Error('Wrong password')),
    onRcptTo: ({ address }, _session, done) =>
      done(address.startsWith('bounces@') ? new Error('No such mailbox') : undefined),
    async onData(stream, { envelope }, done) {
      const quotedPrintable = await text(stream);
      messages.push({ to: envelope.rcptTo[0].address, body: quotedPrintable.replaceAll('=\r\n', '') });
      done();
    },
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `smtp://tenon:p%40ss@127.0.0.1:${server.server.address().port}`,
    messages,
    /** Waits for a message to this address, removes it, and answers with the link in it. */
    async takeLink(to: string) {
      await expect.poll(() => messages.map((message) => message.to)).toContain(to);
      const [message] = messages.splice(
        messages.findIndex((entry) => entry.to === to),
        1,
      );
      return /^http\S+/m.exec(message.body)![0];
    },
    stop: () => new Promise((resolve) => server.close(resolve)),
  };
}
