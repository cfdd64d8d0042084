import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { PACKAGE_ROOT } from "@/server/core/package";
import { providerStatus } from "./status";

const read = (raw: object) =>
  providerStatus({ vastStatus: "loading", intendedStatus: "running", statusMessage: null, ...raw });

it.each([
  [null, "provisioning", true],
  ["created", "booting", true],
  ["loading", "booting", true],
  ["running", "running", false],
  ["stopped", "stopped", false],
  ["exited", "stopped", false],
  ["frozen", "frozen", true],
  ["rebooting", "changing", true],
  ["unknown", "unreachable", true],
  ["offline", "unreachable", true],
  ["a new word", "changing", true],
])("reads %j as %s, and knows whether a wish to stop it abandons it", (vastStatus, container, abandoned) => {
  expect(read({ vastStatus })).toMatchObject({ container, abandoned: false });
  expect(read({ vastStatus, intendedStatus: "stopped" })).toMatchObject({ container, abandoned });
});

it.each([
  ["9c1b6dd6c1e6: Extracting", null, false],
  ["Error: GPU error, unable to start instance.", "lasting", false],
  ["Error response from daemon: net/http: TLS handshake timeout", "passing", false],
  ["Error response from daemon: pull access denied for acme/w", "lasting", true],
])("reads the message %j", (statusMessage, startError, badImage) => {
  expect(read({ statusMessage })).toMatchObject({ startError, badImage });
});

it("is the only code in server/ that compares the marketplace's own words", () => {
  const field = "(?:vastStatus|intendedStatus|statusMessage)";
  const compares = new RegExp(
    `${field}(?: [!=]== "|: ["{]|\\??\\.(?:includes|startsWith|match)\\()|\\.(?:test|includes|has)\\([\\w.?]*${field}\\b`,
  );
  const server = join(PACKAGE_ROOT, "server");
  const sources = readdirSync(server, { recursive: true, encoding: "utf8" }).filter(
    (path) => /(?<!\.test)\.ts$/.test(path) && !path.startsWith("db/generated/"),
  );
  expect(sources.filter((path) => compares.test(readFileSync(join(server, path), "utf8")))).toEqual([
    "providers/vast/status.ts",
  ]);
});
