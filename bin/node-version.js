import { readFileSync } from "node:fs";

const { engines } = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));
const needed = engines.node.replace(">=", "");

if (process.versions.node.localeCompare(needed, "en", { numeric: true }) < 0) {
  console.error(
    `fleetwarden: Node ${needed} or newer is needed, and this is ${process.versions.node}. Get it from https://nodejs.org.`,
  );
  process.exit(1);
}
