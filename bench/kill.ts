// npm run bench -- kill [KILLS] [SEED]: kills the product again and again, on both databases.
import { killDrill } from "@/test/kill-drill";
import { startPostgres } from "@/test/postgres-server";

const [kills = 50, seed = 1] = process.argv.slice(2).map(Number);

async function drill(database: string, databaseUrl?: string): Promise<object> {
  const onKill = (description: string): void => console.error(`${database}, kill ${description}`);
  return { database, kills, ...(await killDrill({ kills, seed, databaseUrl, onKill })) };
}

const postgres = await startPostgres();
const url = await postgres.createEmptyDatabase();
const outcomes = await Promise.allSettled([drill("embedded"), drill("PostgreSQL", url)]);
await postgres.close();

console.table(outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? [outcome.value] : [])));
const failure = outcomes.find((outcome) => outcome.status === "rejected");
if (failure) throw failure.reason;
console.log("No acknowledged write was lost, and no machine was rented twice or left billing.");
