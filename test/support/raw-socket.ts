import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Sends a GET and never reads the reply, like a client that has frozen. */
export async function unreadRequest({ url, token }: { url: string; token: string }, path: string) {
  const { hostname, port } = new URL(url);
  const socket = connect(Number(port), hostname).pause();
  await once(socket, "connect");
  socket.write(`GET ${path} HTTP/1.1\r\nHost: ${hostname}\r\nAuthorization: Bearer ${token}\r\n\r\n`);
  return socket;
}

/** A relay to an engine that can stop taking what the engine sends. */
export async function stallingRelay(url: string) {
  const { hostname, port } = new URL(url);
  const links = [];
  const server = createServer((client) => {
    const upstream = connect(Number(port), hostname);
    for (const socket of [client, upstream]) socket.on("error", () => undefined);
    client.pipe(upstream).pipe(client);
    links.push({ client, upstream });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    stall() {
      for (const { client, upstream } of links) upstream.unpipe(client).pause();
    },
    resume() {
      for (const { client, upstream } of links) upstream.pipe(client);
    },
    [Symbol.dispose]() {
      server.close();
      for (const { client, upstream } of links) for (const socket of [client, upstream]) socket.destroy();
    },
  };
}
