import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { parse } from "yaml";
import { NOWHERE, Product } from "@/test/product";
import { readEnvironmentFile } from "../environment/file";

const ANSWERS = ["init", "--image=acme/worker:1", "--dollars-per-day=$20", "--gpu-memory=48 GB"];

function newFolder() {
  const product = new Product();
  onTestFinished(() => product.remove());
  return { product, file: (name: string) => join(product.folder, name) };
}

it("writes nothing when an answer is missing or fails its test", async () => {
  const { product } = newFolder();
  const http = [...ANSWERS, "--queue-kind=http", `--queue-url=${NOWHERE}`];
  const refusal = (text) => ({ status: 1, stderr: expect.stringMatching(text) });
  expect(await product.run([...http, "--skip-tests"])).toMatchObject(
    refusal(/--worker-command: .*needs an answer/),
  );
  expect(await product.run([...http, "--worker-command=work"])).toMatchObject(
    refusal(/DEMAND_URL could not be read/),
  );
  expect(await product.run([...http, "--queue-query=up"])).toMatchObject(
    refusal(/--queue-query does not apply/),
  );
  expect(readdirSync(product.folder)).toEqual([]);
});

it("prints Curio's role and worker, changes .env only when told to, and keeps its other lines", async () => {
  const { product, file } = newFolder();
  const earlier = `# Ours\r\nOPENAI_MODEL=a-model\r\nDEMAND_URL=${NOWHERE}`;
  writeFileSync(file(".env"), earlier);
  const address = "postgres://fleetwarden:a-pa$$word@127.0.0.1:9/yugabyte?sslmode=require";
  const curio = [...ANSWERS, "--queue-kind=curio", `--queue-url=${address}`, "--skip-tests"];
  expect(await product.run(curio)).toMatchObject({ status: 1, stderr: expect.stringContaining("--force") });
  expect([readdirSync(product.folder), readFileSync(file(".env"), "utf8")]).toEqual([[".env"], earlier]);

  const { stdout } = await product.run([...curio, "--force"]);
  expect(stdout).toMatch(/^CREATE ROLE fleetwarden.*^FROM /ms);
  expect(stdout).not.toContain("a-pa$$word");
  expect(readEnvironmentFile(file(".env"))).toEqual({ OPENAI_MODEL: "a-model", CURIO_DATABASE_URL: address });
  expect(statSync(file(".env")).mode & 0o077).toBe(0);
  expect(parse(readFileSync(file("fleetwarden.yaml"), "utf8"))).toMatchObject({
    workload: "curio",
    worker_ready_command: "start-curio ready",
    max_dollars_per_day: 20,
    offer_filter: expect.stringMatching(/^gpu_ram>=48 .* dph<=2.7$/),
  });
});
