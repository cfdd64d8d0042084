import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils";
import type { DiffTarget, SchemaEngine } from "@prisma/schema-engine-wasm";
import * as bindings from "@prisma/schema-engine-wasm/schema_engine_bg";
import { PrismaPGlite } from "pglite-prisma-adapter";
import { type Migration, PRISMA_FOLDER } from "@/server/db/migrations";

/** The SQL that takes a database from `migrations` to the schema files; null when they agree. */
export async function schemaDiff(migrations: Migration[]): Promise<string | null> {
  const files = readdirSync(PRISMA_FOLDER, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".prisma"))
    .sort()
    .map((path) => ({ path, content: readFileSync(join(PRISMA_FOLDER, path), "utf8") }));
  const pglite = await PGlite.create();
  try {
    const engine = await loadEngine(files, pglite);
    const { exitCode, stdout } = await engine.diff({
      from: migrations.length > 0 ? history(migrations) : { tag: "empty" },
      to: { tag: "schemaDatamodel", files },
      script: true,
      exitCode: true,
      filters: { externalTables: [], externalEnums: [] },
    });
    return exitCode === 0 ? null : stdout;
  } finally {
    await pglite.close();
  }
}

/** Prisma's schema engine as WebAssembly, which needs no download and no database server. */
async function loadEngine(files: { path: string; content: string }[], pglite: PGlite): Promise<SchemaEngine> {
  const folder = dirname(createRequire(import.meta.url).resolve("@prisma/schema-engine-wasm"));
  const { instance } = await WebAssembly.instantiate(readFileSync(join(folder, "schema_engine_bg.wasm")), {
    "./schema_engine_bg.js": bindings as WebAssembly.ModuleImports,
  });
  (bindings as unknown as { __wbg_set_wasm(exports: unknown): void }).__wbg_set_wasm(instance.exports);
  (instance.exports.__wbindgen_start as () => void)();

  // The same database serves as Prisma's shadow database, on which the migrations are replayed.
  const factory = new PrismaPGlite(pglite);
  factory.connectToShadowDb = factory.connect;
  const datamodels = files.map(({ path, content }): [string, string] => [path, content]);
  return bindings.SchemaEngine.new({ datamodels }, () => {}, bindMigrationAwareSqlAdapterFactory(factory));
}

function history(migrations: Migration[]): DiffTarget {
  return {
    tag: "migrations",
    baseDir: join(PRISMA_FOLDER, "migrations"),
    lockfile: { path: "migration_lock.toml", content: 'provider = "postgresql"' },
    shadowDbInitScript: "",
    migrationDirectories: migrations.map(({ name, sql }) => ({
      path: name,
      migrationFile: { path: "migration.sql", content: { tag: "ok", value: sql } },
    })),
  };
}
