import { existsSync, readFileSync } from "node:fs";
import { expect, it, onTestFinished } from "vitest";
import { idle } from "@/test/eval-models";
import { MockModel, serveModel } from "@/test/model";
import { Product } from "@/test/product";
import { listenAndRecord } from "@/test/recorder";

it("reports on the configured model, and touches nothing else of the operator's", async () => {
  const [model, outside] = [await serveModel(new MockModel(idle)), await listenAndRecord()];
  const product = new Product({
    env: {
      ...model.env,
      VAST_API_KEY: "a-key-that-must-not-be-used",
      VAST_URL: outside.url,
      DEMAND_URL: outside.url,
      FLEETWARDEN_SLACK_URL: outside.url,
    },
  });
  onTestFinished(async () => {
    model.close();
    outside.close();
    await product.remove();
  });

  const { status, stdout, stderr } = await product.run([
    "eval",
    "rent-two",
    "idle",
    "--repeat",
    "2",
    "--json",
  ]);
  expect(stderr).toMatch(/Token budget: 320,000 tokens.*2\/4 {2}FAIL {2}rent-two.*rent-two \(2 of 2\)/s);
  const report = JSON.parse(stdout);
  expect([status, report.passed, report.failed]).toEqual([1, 2, 2]);
  expect(readFileSync(report.incidents[1].transcript, "utf8")).toContain("Rent 2 machines.");
  expect([outside.requests, existsSync(product.dataDir)]).toEqual([[], false]);
}, 120_000);
