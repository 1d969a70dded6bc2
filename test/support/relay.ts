import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** Stands between Tenon and a server on loopback, to play faults of the network. `host` is `address:port`. */
export async function startRelay(host: string) {
  const { hostname, port } = new URL(`tcp://${host}`);
  const sockets = new Set<Socket>();
  const server = createServer((near) => {
    const far = connect(Number(port), hostname);
    for (const socket of [near, far]) {
      sockets.add(socket.setNoDelay());
      socket.on('error', () => {}).on('close', () => sockets.delete(socket));
    }
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const ownPort = (server.address() as AddressInfo).port;

  function stop() {
    server.close();
    for (const socket of sockets) socket.destroy();
  }
  return {
    host: `127.0.0.1:${ownPort}`,
    /** Closes every connection and refuses new ones, until the result is disposed of. */
    outage() {
      stop();
      return {
        [Symbol.asyncDispose]: async () =>
          void (await once(server.listen(ownPort, '127.0.0.1'), 'listening')),
      };
    },
    /** The open connections carry nothing more, and neither end is told. New ones work, as after a failover. */
    silence() {
      const swallowed = Array.from(sockets, (socket) => once(socket.unpipe().resume(), 'data'));
      return { firstLoss: Promise.any(swallowed) };
    },
    [Symbol.dispose]: stop,
  };
}
