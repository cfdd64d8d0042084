// The `fleetwarden` command in a checkout. It runs in this process, so signals reach it.
import { BLANK, CLIENT, PRODUCT, SERVER, setUp } from "./lib/setup.mjs";

const args = process.argv.slice(2);
const willServe = args[0] === "start" && !args.includes("--help") && !args.includes("-h");

await setUp(willServe ? PRODUCT : [CLIENT, BLANK, SERVER]);
await import("../bin/fleetwarden.js");
