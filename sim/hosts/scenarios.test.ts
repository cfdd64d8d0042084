import { readFileSync } from "node:fs";
import { beforeAll, expect, it } from "vitest";
import { signaturesOf } from "@/server/diagnosis/signatures/all";
import { testCore } from "@/test/database";
import { SCENARIOS } from "./scenarios";
import { type Result, runScenarios, tally } from "./score";

let results: Result[];
beforeAll(async () => {
  results = await runScenarios(await testCore());
});

const marked = (mark: Result["mark"], withSsh: boolean) =>
  results
    .filter((result) => result.mark === mark && result.withSsh === withSsh)
    .map(({ scenario, diagnosis }) => `${scenario.name}: ${diagnosis.finding} (${diagnosis.cause})`);

it("has a scenario for every signature, each run with SSH working and broken", () => {
  expect(SCENARIOS.length).toBeGreaterThanOrEqual(40);
  expect(SCENARIOS.map(({ truth }) => truth)).toEqual(
    expect.arrayContaining(signaturesOf("curio").map(({ cause }) => cause)),
  );
  expect(results.filter(({ withSsh, diagnosis }) => !withSsh && diagnosis.reachable)).toEqual([]);
});

it("finds no healthy or starting machine failed", () => {
  expect([...marked("condemned", true), ...marked("condemned", false)]).toEqual([]);
});

it("recognises every sound machine when SSH works", () => {
  const { all, right } = tally(results, { failures: false, withSsh: true });
  expect(right).toBe(all);
});

it("names the cause of at least 95% of failures with SSH, and misses none", () => {
  const { all, right } = tally(results, { failures: true, withSsh: true });
  expect(right / all).toBeGreaterThanOrEqual(0.95);
  expect(marked("missed", true)).toEqual([]);
});

it("names the cause of at least 70% of failures without SSH", () => {
  const { all, right } = tally(results, { failures: true, withSsh: false });
  expect(right / all).toBeGreaterThanOrEqual(0.7);
});

it("leaves the rest unknown or degraded, but for a lost GPU that only its CUDA errors betray", () => {
  expect(marked("missed", false)).toEqual(["lost its GPU from the bus: failed (cuda_error)"]);
});

it("is described truly in the manual: the scores, and what each cause leads to", () => {
  const rows = readFileSync("docs/diagnosis.md", "utf8")
    .split("\n")
    .map((line) =>
      line
        .split("|")
        .map((cell) => cell.trim())
        .slice(1, -1),
    );
  const scores = [false, true].flatMap((failures) =>
    [true, false].map((withSsh) => {
      const { all, right, undecided, condemned, missed } = tally(results, { failures, withSsh });
      return [all, `${right} (${Math.round((100 * right) / all)}%)`, undecided, condemned + missed].join();
    }),
  );
  const scoreRows = rows.filter(([group]) => /^(Healthy or starting|Failures), with/.test(group ?? ""));
  expect(scoreRows.map((row) => row.slice(1).join())).toEqual(scores);

  const causeRows = rows.filter((row) => row.length === 5 && /^`\w+`$/.test(row[0] ?? ""));
  expect(causeRows.map(([cause, , ...marks]) => [cause, ...marks.map(Boolean)])).toEqual(
    signaturesOf("curio").map(({ cause, fatal, shared, rebootHelps }) => [
      `\`${cause}\``,
      ...[fatal, shared, rebootHelps].map(Boolean),
    ]),
  );
});

it("gives the lines that show each failure", () => {
  const failed = results.filter(({ diagnosis }) => diagnosis.finding === "failed");
  expect(failed.filter(({ diagnosis }) => diagnosis.lines.length === 0)).toEqual([]);
});

it("marks trouble in the cluster as shared, and a host's own faults as not", () => {
  const shared = (cause: string) => [
    ...new Set(results.filter((r) => r.diagnosis.cause === cause).map((r) => r.diagnosis.shared)),
  ];
  for (const cause of [
    "tunnel_down",
    "database_unreachable",
    "chain_unreachable",
    "storage_unreachable",
    "bad_image",
  ]) {
    expect(shared(cause), cause).toEqual([true]);
  }
  for (const cause of ["oom_kill", "xid", "driver", "bad_proofs", "container_failed"]) {
    expect(shared(cause), cause).toEqual([false]);
  }
});

it("advises a reboot only where it can help", () => {
  const causes = results
    .filter(({ diagnosis }) => diagnosis.rebootHelps)
    .map(({ diagnosis }) => diagnosis.cause);
  expect(causes).toEqual(
    expect.arrayContaining(["oom_kill", "daemon_down", "daemon_hung", "machine_row_deleted"]),
  );
  for (const cause of [
    "xid",
    "driver",
    "too_little_ram",
    "disk_full",
    "container_failed",
    "storage_unreachable",
  ]) {
    expect(causes).not.toContain(cause);
  }
});
