// npm run bench -- kill [KILLS] [SEED]: kills the product again and again, on both databases.
import { describeError } from "@/server/core/errors";
import { killDrill } from "@/test/kill-drill";
import { startPostgres } from "@/test/postgres-server";

const [kills = 50, seed = 1] = process.argv.slice(2).map(Number);

async function drill(database: string, databaseUrl?: string): Promise<void> {
  const onKill = (description: string): void => console.error(`${database}, kill ${description}`);
  try {
    const seen = await killDrill({ kills, seed, databaseUrl, onKill });
    console.log(`${database}: ${kills} kills, nothing lost, doubled or left billing`, seen);
  } catch (error) {
    console.log(`${database}: FAILED. ${describeError(error)}`);
    process.exitCode = 1;
  }
}

const postgres = await startPostgres();
const url = await postgres.createEmptyDatabase();
await Promise.all([drill("embedded"), drill("PostgreSQL", url)]);
await postgres.close();
