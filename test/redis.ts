import { beforeAll } from "vitest";
import { describeWith, findProgram } from "./programs";
import { type RedisServer, startRedis } from "./redis-server";

/** A suite with a Redis server of its own. */
export function describeRedis(
  name: string,
  suite: (server: RedisServer) => void,
  program: string | undefined | false = findProgram("redis-server"),
): void {
  describeWith("redis-server", program, name, () => {
    const server = {} as RedisServer;
    beforeAll(async () => {
      Object.assign(server, await startRedis({ program: program || undefined }));
      return server.close;
    });
    suite(server);
  });
}
