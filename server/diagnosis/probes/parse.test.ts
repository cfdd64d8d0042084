import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { Instance } from "@/server/db/types";
import { DEFAULT_SETTINGS } from "@/server/settings/schema";
import { readDaemon } from "@/server/workloads/curio/daemon";
import type { HostCondition } from "@/sim/hosts/condition";
import { answerCommand } from "@/sim/hosts/shell";
import { cuzkStatus } from "@/sim/hosts/status";
import { readLogLines } from "../evidence/log-lines";
import { statusAddress } from "../evidence/tunnel";
import type { RawEvidence } from "../evidence/types";
import { logCommand, probeCommands } from "./commands";
import { parseDisks, parseDownload, parseLogFile, parseOomKills, parseProcesses } from "./parse";

const host: HostCondition = {
  nowMs: 1_800_000_600_000,
  bootedAtMs: 1_800_000_000_000,
  stage: "running",
  stageSinceMs: 1_800_000_300_000,
  progress: 1,
  jobsHeld: 2,
  jobsCompleted: 4,
  fault: null,
  ssh: "ok",
  authorizedKeys: [],
};
const GREETING = "Welcome to vast.ai. If authentication fails, try again after a few seconds.\nHave fun!\n";
const unchanged = (text: string) => text;

it("names a script by its own name, and leaves out arguments and zombies", () => {
  const table = [
    "Ss     900  0.0  3400 /bin/bash -eu /usr/local/bin/entrypoint.sh --token abc",
    "Sl     800 2400 99000 /usr/local/bin/cuzk-daemon --config /etc/cuzk.toml",
    "S        1  0.0  1000 bash -c echo a-secret",
    "Z      700  0.0     0 [curio] <defunct>",
  ].join("\n");
  expect(parseProcesses(GREETING + table)).toEqual([
    { name: "entrypoint.sh", ageSeconds: 900, cpuPercent: 0, memoryKb: 3400 },
    { name: "cuzk-daemon", ageSeconds: 800, cpuPercent: 2400, memoryKb: 99000 },
    { name: "bash", ageSeconds: 1, cpuPercent: 0, memoryKb: 1000 },
  ]);
});

it.each([
  ["bash -euo pipefail /opt/entrypoint.sh", "entrypoint.sh"],
  ["sshd: root@notty", "sshd"],
  ["python3 -u worker.py -c worker.toml", "worker.py"],
  ["bash -lc a-secret", "bash"],
  ["node -e login('a-secret')", "node"],
])("knows `%s` as %s", (command, name) => {
  expect(parseProcesses(`S 1 0.0 1000 ${command}`)).toMatchObject([{ name }]);
});

it("gives unknown, not zero, where a tool is missing", () => {
  const text = `${GREETING}bash: ps: command not found\n`;
  expect([parseProcesses(text), parseOomKills(text), parseDownload(text), parseLogFile(text)]).toEqual(
    Array(4).fill(null),
  );
  expect(parseDisks(text)).toEqual([]);
});

it("measures a download by the host's own clock", () => {
  const listing = "1800000600\n1800000100.5000000000 1024\n1800000580.0000000000 2048\n";
  expect(parseDownload(GREETING + listing)).toEqual({ bytes: 3 * 1024 * 1024, quietSeconds: 20 });
});

it("does not count the failed jobs that cuzk keeps listing as work in hand", () => {
  const status = (condition: HostCondition) => readDaemon(cuzkStatus(condition) ?? "", unchanged);
  const failing = status({ ...host, fault: { kind: "cuda_error", sinceMs: host.nowMs - 60_000 } });
  expect(failing?.raw.pipelines).toHaveLength(2);
  expect([failing, status(host)].map((each) => each?.hasWork)).toEqual([false, true]);
});

it("fills a tunnel address with our own ids, and waits for one that is unknown", () => {
  const template = "http://127.0.0.1:{runner_id+20000}/{vast_id}/status";
  expect(statusAddress(template, { runnerId: 7, vastId: 9001 })).toBe("http://127.0.0.1:20007/9001/status");
  expect(statusAddress(template, { runnerId: null, vastId: 9001 })).toBeNull();
});

describe("on damaged output", () => {
  const commands = [...Object.values(probeCommands(DEFAULT_SETTINGS)), logCommand("/var/log/cuzk.log")];
  const samples = [...commands.map((command) => answerCommand(host, command)), cuzkStatus(host) ?? ""];
  const debris = fc.oneof(
    fc.string({ unit: "binary", maxLength: 8 }),
    fc.constantFrom(
      "\n",
      " ",
      "-1",
      "1e999",
      "9".repeat(400),
      "NaN",
      "\0",
      "[".repeat(20_000),
      "2026-13-45T99:99:99Z ",
      "null",
    ),
  );
  const edit = fc.tuple(fc.nat(), fc.nat(12), debris);
  const damaged = fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 4 }))
    .map(([sample, edits]) =>
      edits.reduce((text, [at, length, insert]) => {
        const from = at % (text.length + 1);
        return text.slice(0, from) + insert + text.slice(from + length);
      }, sample),
    );

  function numbersIn(value: unknown): number[] {
    if (typeof value === "number") return [value];
    return value && typeof value === "object" ? Object.values(value).flatMap(numbersIn) : [];
  }

  it("no parser throws, or gives a number that is negative or not finite", () => {
    const parsers = [parseProcesses, parseOomKills, parseDisks, parseDownload, parseLogFile];
    const property = fc.property(damaged, (text) => {
      const parsed = [...parsers.map((parse) => parse(text)), readDaemon(text, unchanged)];
      expect(numbersIn(parsed).filter((number) => !Number.isFinite(number) || number < 0)).toEqual([]);
    });
    fc.assert(property, { seed: 4, numRuns: 1_500 });
  });

  it("a log gives only lines that are in it, each with a time", () => {
    const instance = { rentedAt: new Date(0), bootedAt: new Date(host.bootedAtMs) } as Instance;
    const property = fc.property(damaged, (text) => {
      const logs = [{ source: "cuzk", pieces: [{ text, writtenAtMs: host.nowMs }] }];
      const { current } = readLogLines({
        logs,
        instance,
        settings: DEFAULT_SETTINGS,
        now: new Date(host.nowMs),
      } as RawEvidence);
      expect(current.filter((line) => !text.includes(line.text) || !Number.isFinite(line.atMs))).toEqual([]);
    });
    fc.assert(property, { seed: 4, numRuns: 500 });
  });
});
