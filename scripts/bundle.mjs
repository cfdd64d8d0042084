// Bundles the `fleetwarden` command into dist.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { BUNDLE_OPTIONS } from "./lib/bundle.mjs";
import { ROOT } from "./lib/run.mjs";

rmSync(join(ROOT, "dist"), { recursive: true, force: true });
// esbuild has printed the errors by the time it rejects.
await build(BUNDLE_OPTIONS).catch(() => process.exit(1));
