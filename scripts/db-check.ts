import { readMigrations } from "@/server/db/migrations";
import { schemaDiff } from "./schema-diff";

const drift = await schemaDiff(readMigrations());
if (drift === null) {
  console.log("The migrations match the schema.");
} else {
  console.error(`The schema has changed. Run \`npm run db:migration -- NAME\` to write this:\n\n${drift}`);
  process.exitCode = 1;
}
