import { createECDH, createHash, createPrivateKey } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import ssh2, { type AuthContext, type Connection } from "ssh2";
import type { SshAddress } from "@/server/providers/types";
import type { HostCondition } from "./condition";
import { answerCommand } from "./shell";
import { cuzkStatus, STATUS_PORT } from "./status";

type Look = () => HostCondition | null;

export interface SshHosts {
  /** A loopback port on which this instance speaks SSH. Asking again gives the same one. */
  open(vastId: number): Promise<SshAddress>;
  close(vastId: number): Promise<void>;
  stop(): Promise<void>;
}

interface Listener {
  address: SshAddress;
  close(): void;
}

/** `conditionOf` gives null while the container is not running. No command is really run. */
export function createSshHosts(conditionOf: (vastId: number) => HostCondition | null): SshHosts {
  const listeners = new Map<number, Promise<Listener>>();
  const close = async (vastId: number): Promise<void> => {
    const listener = listeners.get(vastId);
    listeners.delete(vastId);
    (await listener)?.close();
  };
  return {
    async open(vastId) {
      const listener = listeners.get(vastId) ?? listen(vastId, () => conditionOf(vastId));
      listeners.set(vastId, listener);
      return (await listener).address;
    },
    close,
    async stop() {
      await Promise.all([...listeners.keys()].map(close));
    },
  };
}

async function listen(vastId: number, look: Look): Promise<Listener> {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    const condition = look()?.ssh ?? "refused";
    if (condition === "refused") socket.destroy();
    else if (condition === "hangs") socket.resume();
    else {
      const hostKeys = [hostKey(`${vastId} ${condition}`)];
      new ssh2.Server({ hostKeys }, (client) => serve(client, look)).injectSocket(socket);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    address: { host: "127.0.0.1", port: (server.address() as AddressInfo).port },
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** Derives a host's key from its name, so that it stays the same after a restart. It is not a real secret. */
function hostKey(name: string): string {
  const curve = createECDH("prime256v1");
  const secret = createHash("sha256").update(`simulated host ${name}`).digest();
  curve.setPrivateKey(secret);
  const point = curve.getPublicKey();
  const [d, x, y] = [secret, point.subarray(1, 33), point.subarray(33)].map((part) =>
    part.toString("base64url"),
  );
  const key = createPrivateKey({ format: "jwk", key: { kty: "EC", crv: "P-256", d, x, y } });
  return key.export({ type: "sec1", format: "pem" }).toString();
}

function serve(client: Connection, look: Look): void {
  client.on("error", () => {});
  client.on("authentication", (attempt) =>
    isAuthorized(attempt, look()) ? attempt.accept() : attempt.reject(["publickey"]),
  );
  client.on("session", (acceptSession) => {
    acceptSession().on("exec", (accept, reject, { command }) => {
      const host = look();
      if (!host) return reject();
      const channel = accept();
      channel.exit(0);
      channel.end(answerCommand(host, command));
    });
  });
  client.on("tcpip", (accept, reject, { destPort }) => {
    const host = look();
    const body = host && destPort === STATUS_PORT ? cuzkStatus(host) : null;
    if (body === null) return reject();
    const channel = accept();
    const head = `HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}`;
    channel.once("data", () => channel.end(`${head}\r\n\r\n${body}`));
  });
}

function isAuthorized(attempt: AuthContext, host: HostCondition | null): boolean {
  if (attempt.method !== "publickey" || !host) return false;
  return host.authorizedKeys.some((text) => {
    const key = ssh2.utils.parseKey(text);
    if (key instanceof Error || !key.getPublicSSH().equals(attempt.key.data)) return false;
    // A client first asks, without a signature, whether the key would do.
    return (
      !attempt.signature ||
      !attempt.blob ||
      key.verify(attempt.blob, attempt.signature, attempt.hashAlgo) === true
    );
  });
}
