import { expect, it } from "vitest";
import { killDrill } from "@/test/kill-drill";
import { describePostgres } from "@/test/postgres";

// The kills come while renting, destroying and running the agent, in turn. `npm run bench -- kill` does fifty.
const LONG = { timeout: 400_000 };

async function expectToSurvive(kills: number, databaseUrl?: string): Promise<void> {
  const seen = await killDrill({ kills, databaseUrl });
  expect(seen.machines).toBeGreaterThan(0);
  expect(seen.acknowledged).toBeGreaterThan(kills);
}

it("loses, doubles and orphans nothing when it is killed, on the embedded database", LONG, () =>
  expectToSurvive(3),
);

describePostgres("on PostgreSQL", (server) => {
  it("loses, doubles and orphans nothing when it is killed", LONG, async () =>
    expectToSurvive(1, await server.createEmptyDatabase()),
  );
});
