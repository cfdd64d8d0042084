import { once } from "node:events";
import type { AddressInfo } from "node:net";
import ssh2, { type Connection, type ServerChannel } from "ssh2";
import { expect, it, onTestFinished } from "vitest";
import { echoServer, tcpServer } from "@/test/tunnels";
import { createSshClient } from "./client";
import { dial } from "./dial";
import { generatePrivateKey } from "./keys";
import { MAX_CONNECTIONS } from "./link";

const PORT = 6379;
const eventually = <T>(look: () => T) => expect.poll(look, { timeout: 30_000 });

/** A rental whose SSH server is the test's own, and so can announce any connection that it likes. */
async function linkTo(target: { host: string; port: number }) {
  const server = new ssh2.Server({ hostKeys: [generatePrivateKey()] }, (client) => {
    client.on("error", () => {}).on("authentication", (attempt) => attempt.accept());
    client.on("request", (accept) => accept?.());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const connected = once(server, "connection");
  const addresses = [{ host: "127.0.0.1", port: (server.address() as AddressInfo).port }];
  const { signal } = new AbortController();
  const ssh = createSshClient({ privateKey: generatePrivateKey(), connectMs: 60_000 });
  const result = await ssh.link({ addresses, hostKey: null, signal });
  if (!result.ok) throw new Error(result.message);
  const { link } = result;
  onTestFinished(() => {
    link.close("the test is over");
    server.close();
  });
  await link.forward(PORT, (closing) => dial(target, closing));

  const rental: Connection = (await connected)[0];
  const open = (port = PORT, host = "127.0.0.1") =>
    new Promise<ServerChannel | null>((resolve) =>
      rental.forwardOut(host, port, "127.0.0.1", 1, (error, channel) => resolve(error ? null : channel)),
    );
  return { link, open };
}

it("carries a rental to its tunnel's target, and nowhere else whatever port it announces", async () => {
  const [target, other] = [await echoServer(), await echoServer()];
  const { open } = await linkTo(target);
  expect(await open(other.port)).toBeNull();
  expect(await open(target.port)).toBeNull();
  expect(await open(PORT, "127.0.0.2")).toBeNull();

  const channel = (await open())!;
  channel.write("ping");
  expect(String(await once(channel, "data"))).toBe("ping");
  expect([target.sockets.size, other.sockets.size]).toEqual([1, 0]);
});

it("bounds a rental's connections, and frees a place whichever end closes", async () => {
  const target = await tcpServer((socket) => socket.resume());
  const { open, link } = await linkTo(target);
  const channels = await Promise.all(Array.from({ length: MAX_CONNECTIONS + 5 }, () => open()));
  expect(channels.filter(Boolean)).toHaveLength(MAX_CONNECTIONS);
  await eventually(() => target.sockets.size).toBe(MAX_CONNECTIONS);
  for (const channel of channels) channel?.resume();

  // This target never closes its own side.
  channels[0]!.close();
  await eventually(open).not.toBeNull();
  expect(await open()).toBeNull();
  [...target.sockets].at(-2)!.resetAndDestroy();
  await eventually(open).not.toBeNull();

  link.close("it is no longer needed");
  await eventually(() => [...target.sockets].every((socket) => socket.readableEnded)).toBe(true);
});

it("delivers what a rental sent just before it closed", async () => {
  let received = "";
  const target = await tcpServer((socket) => socket.on("data", (data) => (received += data)));
  const { open } = await linkTo(target);
  (await open())!.resume().end("last words");
  await eventually(() => received).toBe("last words");
});
