import { spawn, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { readEnvironmentFile } from "@/cli/environment/file";
import { parseEnvironment } from "@/cli/environment/read";
import { Secrets } from "@/server/core/secrets";
import { updateSettings } from "@/server/settings/update";
import { dial } from "@/server/ssh/dial";
import { onLoopback } from "@/server/ssh/local-server";
import { STORAGE_PROXY_PORT } from "@/server/workloads/curio/storage";
import { createStorageProxy } from "@/server/workloads/curio/storage-proxy";
import { createCurio } from "@/test/curio";
import { testCore } from "@/test/database";
import { describePostgres } from "@/test/postgres";

const here = (name: string) => join(import.meta.dirname, name);
const hasPrograms = ["psql", "curl"].every((name) => spawnSync(name, ["--version"]).status === 0);
const eventually = <T>(look: () => T) => expect.poll(look, { timeout: 30_000 });

/** It notes how it was called, and its `run` reads from storage as Go would. */
const CURIO = `#!/bin/bash
[ "$1" != --version ] || exec echo "curio version 1.28.4+mainnet+git_abcdef1"
echo "$*" >>calls
[ "$1" = run ] || exit 0
echo "$FULLNODE_API_INFO $(curl -s -x "$HTTP_PROXY" -d sector http://storage.test:12300/remote/vanilla/porep)" >>calls
exec sleep 600`;

it("has settings and an environment that Fleetwarden takes", async () => {
  const settings = JSON.parse(readFileSync(here("settings.json"), "utf8"));
  expect(await updateSettings(await testCore(), settings, "operator")).toMatchObject(settings);
  const env = parseEnvironment(readEnvironmentFile(here("tunnels.env")), new Secrets());
  expect(env.FLEETWARDEN_TUNNELS.map(({ rentalPort }) => rentalPort)).toEqual([5433, 9042, 1234]);
  expect(readFileSync(here("start-curio"), "utf8")).toContain(`:-http://127.0.0.1:${STORAGE_PROXY_PORT}}`);
});

describePostgres("start-curio, with a stand-in for Curio", (server) => {
  it.skipIf(!hasPrograms && !process.env.FLEETWARDEN_REQUIRE_SERVICES)(
    "joins only a cluster of its version whose storage it reaches, and finishes its tasks on TERM",
    async () => {
      const storage = createServer(async (request, reply) => {
        const body = Buffer.concat(await request.toArray());
        reply.writeHead(request.method === "POST" ? 200 : 401).end(`proof of ${body}`);
      });
      const storagePort = await onLoopback(storage)();
      const tunnels = [{ rentalPort: 12_301, host: "storage.test", port: 12_300 }];
      const proxy = createStorageProxy(tunnels, (_, signal) =>
        dial({ host: "127.0.0.1", port: storagePort }, signal),
      );
      const STORAGE_PROXY = `http://127.0.0.1:${await onLoopback(proxy)()}`;
      const cwd = mkdtempSync(join(tmpdir(), "fleetwarden-curio-"));
      onTestFinished(() => {
        for (const each of [storage, proxy]) each.close().closeAllConnections();
        rmSync(cwd, { recursive: true });
      });
      writeFileSync(join(cwd, "curio"), CURIO, { mode: 0o755 });
      const calls = () => (existsSync(join(cwd, "calls")) ? readFileSync(join(cwd, "calls"), "utf8") : "");

      const curio = await createCurio(server);
      const { port, username, pathname } = new URL(curio.url);
      const database = { CURIO_DB_PORT: port, CURIO_DB_USER: username, CURIO_DB_NAME: pathname.slice(1) };
      const env = {
        ...database,
        STORAGE_PROXY,
        PATH: `${cwd}:${process.env.PATH}`,
        CONTAINER_ID: "28000001",
        DRAIN_POLL_SECONDS: "0.1",
      };
      function start() {
        const script = spawn(here("start-curio"), {
          cwd,
          env: env as unknown as NodeJS.ProcessEnv,
          detached: true,
        });
        onTestFinished(() => void (script.exitCode === null && process.kill(-script.pid!, "SIGKILL")));
        return script;
      }
      const refusal = async () => String(Buffer.concat(await start().stderr.toArray()));

      await curio.sql(`CREATE TABLE harmony_config AS SELECT 'base' AS title, $$[Apis]
        ChainApiInfo = ["eyJh.eyJB.c2ln:/ip4/10.0.0.2/tcp/1234/http"]$$ AS config`);
      await curio.addMachine({
        host_and_port: "home:1",
        last_contact: new Date(),
        version: "1.28.3 abcdef1",
      });
      await curio.insert("storage_path", { storage_id: "a", urls: "http://storage.test:12300/remote" });
      await curio.insert("storage_path", { storage_id: "b", urls: "http://other.test:12300/remote" });
      expect(await refusal()).toContain("this image has 1.28.4, and the cluster's own nodes run: 1.28.3");
      await curio.sql("UPDATE harmony_machine_details SET version = '1.28.4 abcdef1'");
      expect(await refusal()).toContain("http://other.test:12300/remote is not in FLEETWARDEN_TUNNELS");
      expect(calls()).toBe("");

      await curio.sql("DELETE FROM storage_path WHERE storage_id = 'b'");
      const script = start();
      await eventually(calls).toBe(
        "fetch-params 32GiB\nrun --layers rented --listen 127.171.63.1:12299\n" +
          "eyJh.eyJB.c2ln:/ip4/127.0.0.1/tcp/1234/http proof of sector\n",
      );
      const owner_id = await curio.addMachine({
        host_and_port: "127.171.63.1:12299",
        last_contact: new Date(),
      });
      await curio.insert("harmony_task", { name: "PoRep", posted_time: new Date(), owner_id });
      script.kill();
      await new Promise((resolve) => setTimeout(resolve, 1_000));
      expect(script.exitCode).toBeNull();
      await curio.sql("DELETE FROM harmony_task");
      await eventually(() => script.exitCode).toBe(0);
    },
    90_000,
  );
});
