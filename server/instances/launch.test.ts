import { randomBytes } from "node:crypto";
import { describe, expect, it } from "vitest";
import type { Config } from "@/server/core/config";
import type { Core } from "@/server/db/core";
import { withDefaults } from "@/server/settings/defaults";
import type { Settings } from "@/server/settings/schema";
import { createRequest } from "./launch";
import { variableWarnings } from "./variables";

const CONFIG = { workerUrl: null, vastUrl: "http://127.0.0.1:9", tunnels: [], registryLogin: null };

function launch(settings: Partial<Settings>, config: Partial<Config> = {}, image = "acme/worker:1") {
  const core = { installation: { secret: "a secret" }, config: { ...CONFIG, ...config } } as Core;
  return createRequest(core, { id: 1, offerId: 7, label: "a-label", image }, withDefaults(settings));
}

const noise = (length: number) => randomBytes(length).toString("base64").slice(0, length);

it("adds nothing to a rental that has neither a command nor a limit", () => {
  const { onstart, env } = launch({ worker_onstart: "run &\r\n", worker_env: { A: "b" } });
  expect(onstart).toBe("export CURIO_NODE_NAME=$VAST_CONTAINERLABEL\nrun &\n");
  expect(Object.keys(env)).toEqual(["MIN_RATE", "A", "FLEETWARDEN_WORKER_TOKEN", "FLEETWARDEN_LABEL"]);
});

it("stays within vast.ai's limits beside the longest scripts that an operator may set", () => {
  const { onstart, env } = launch({
    worker_onstart: noise(3_500),
    worker_command: noise(2_000),
    worker_ready_command: noise(2_000),
    worker_vars: { MODEL: "sdxl-turbo" },
  });
  expect(onstart.length).toBeLessThanOrEqual(4_048);
  expect(Object.entries(env).filter((pair) => pair.join("=").length > 256)).toEqual([]);
  expect(JSON.stringify(env).length).toBeLessThan(32_768 / 2);
  expect(env).toMatchObject({ MODEL: "sdxl-turbo", FLEETWARDEN_WORKER_URL: "http://127.0.0.1:11235" });
});

it.each([
  [
    "docker.io",
    ["acme/w", "python:3.12-slim", "index.docker.io/acme/w", "w@sha256:ab"],
    ["ghcr.io/acme/w", "localhost/w", "docker.io.example/w"],
  ],
  [
    "ghcr.io",
    ["ghcr.io/acme/w:1", "GHCR.io/acme/w"],
    ["acme/w", "ghcr.io:5000/w", "acme/ghcr.io/w", "ghcr.io"],
  ],
])("sends the login for %s with its images alone", (registry, own, others) => {
  const registryLogin = { registry, user: "me", token: "a-token" };
  expect([...own, ...others].filter((image) => launch({}, { registryLogin }, image).login)).toEqual(own);
});

describe("variables that vast.ai is likely to refuse", () => {
  const warnings = (settings: Partial<Settings>) => variableWarnings(CONFIG, withDefaults(settings));

  it("are named, without their values", () => {
    const found = warnings({
      worker_env: { KEY: "x".repeat(257), "TOKEN=hunter2": "", FINE: "x".repeat(256), "-p 8000:8000": "1" },
      worker_vars: { "MY-MODEL": "a", "1ST": "a", CONTAINER_ID: "1" },
    });
    expect(found.map((text) => text.split("`")[1])).toEqual([
      "worker_env.KEY",
      "worker_env.TOKEN=…",
      "worker_vars.MY-MODEL",
      "worker_vars.1ST",
      "worker_vars.CONTAINER_ID",
    ]);
  });

  it("include too many in all, counting the supervisor's", () => {
    const worker_env = Object.fromEntries(Array.from({ length: 110 }, (_, n) => [`V${n}`, "x".repeat(250)]));
    expect(warnings({ worker_env })).toEqual([]);
    expect(warnings({ worker_env, worker_command: "work" })).toEqual([expect.stringContaining("32768")]);
  });
});
