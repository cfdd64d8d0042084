// `npm run bench -- NAME [ARGS]` runs bench/NAME.ts.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run } from "./lib/run.mjs";
import { PRODUCT, setUp } from "./lib/setup.mjs";

const [name, ...args] = process.argv.slice(2);
const names = readdirSync(join(ROOT, "bench")).flatMap((file) => /^([\w-]+)\.ts$/.exec(file)?.[1] ?? []);

if (!names.includes(name)) {
  console.error(`Usage: npm run bench -- NAME\nNAME is one of: ${names.join(", ")}`);
  process.exit(1);
}
// Some benchmarks start the built product.
await setUp(PRODUCT);
process.exitCode = run("tsx", [`bench/${name}.ts`, ...args]) ? 0 : 1;
