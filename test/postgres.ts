import { beforeAll, describe } from "vitest";
import { findPostgres, type PostgresServer, startPostgres } from "./postgres-server";

export { type PostgresServer, startPostgres };

/**
 * A suite with a PostgreSQL server of its own. Where none is installed it says so and is skipped, unless
 * FLEETWARDEN_REQUIRE_SERVICES is set, as it is in CI: then it fails.
 */
export function describePostgres(name: string, suite: (server: PostgresServer) => void): void {
  const skip = !findPostgres() && !process.env.FLEETWARDEN_REQUIRE_SERVICES;
  if (skip) process.stderr.write(`Skipping "${name}": PostgreSQL's server programs are not installed.\n`);

  describe.skipIf(skip)(name, () => {
    const server = {} as PostgresServer;
    beforeAll(async () => {
      Object.assign(server, await startPostgres());
      return server.close;
    });
    suite(server);
  });
}
