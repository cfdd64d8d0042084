import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { program } from "commander";
import { PRISMA_FOLDER, readMigrations } from "@/server/db/migrations";
import { schemaDiff } from "./schema-diff";

program
  .name("npm run db:migration --")
  .description("Writes the migration that the schema files call for, and regenerates the client.")
  .argument("[name]", "what it does, such as add_host_notes")
  .option("--squash", "replace every migration with one; existing databases will be refused")
  .action(async (name: string | undefined, { squash }: { squash?: boolean }) => {
    if (!squash && !/^\w+$/.test(name ?? "")) program.error("Name the migration, as in add_host_notes.");
    await import("./db-generate.mjs" as string);

    const existing = readMigrations();
    const kept = squash ? [] : existing;
    const sql = await schemaDiff(kept);
    if (sql === null) return console.log("The migrations already match the schema.");

    const written = `${String(kept.length + 1).padStart(4, "0")}_${name ?? "initial"}`;
    const root = join(PRISMA_FOLDER, "migrations");
    mkdirSync(join(root, written), { recursive: true });
    writeFileSync(join(root, written, "draft"), sql);
    renameSync(join(root, written, "draft"), join(root, written, "migration.sql"));
    for (const old of squash ? existing : []) {
      if (old.name !== written) rmSync(join(root, old.name), { recursive: true });
    }
    console.log(`Wrote prisma/migrations/${written}/migration.sql`);
  });

await program.parseAsync();
