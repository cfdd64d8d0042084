import { expect, it } from "vitest";
import { decodeFile } from "@/server/core/encoding";
import { parseBadHosts, parseStatus } from "./replies";

const ROWS = [
  { uuid: "b-2", label: "C.9002", runner_id: 8, state: "running", min_rate: 40, bench_rate: 61.5 },
  { uuid: "a-1", label: "C.9001", runner_id: 7, state: "killed", min_rate: 50 },
];
const COMPACT = `${JSON.stringify(ROWS)}\n`;
const PRETTY = JSON.stringify(ROWS, null, 2);

it.each([
  ["as curl saves it", COMPACT],
  ["already parsed", ROWS],
  ["with a byte-order mark and Windows line ends", `\ufeff${PRETTY.replaceAll("\n", "\r\n")}\r\n\r\n`],
  ["as PowerShell's > saves it", decodeFile(Buffer.from(`\ufeff${PRETTY}`, "utf16le"))],
  ["with the headers of curl -i", `HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n${COMPACT}`],
  ["as jq '.[]' prints it", ROWS.map((row) => JSON.stringify(row, null, 2)).join("\n")],
  ["a line each", ROWS.map((row) => JSON.stringify(row)).join("\n")],
  ["copied from a terminal", `  ${COMPACT.trim().replaceAll('"uuid"', '\u001b[1;34m"uuid"\u001b[0m')}%\n`],
  ["copied from a chat", `\`\`\`json\n${PRETTY}\n\`\`\`\n`],
  ["with its numbers quoted", COMPACT.replace(/:([\d.]+)/g, ':"$1"')],
])("reads a /status reply %s", (_name, saved) => {
  expect(parseStatus(saved)).toEqual(ROWS);
});

it("reads an empty list, a list of one without its brackets, and machine ids of either type", () => {
  expect(parseStatus("[]")).toEqual([]);
  expect(parseStatus("null")).toEqual([]);
  expect(parseBadHosts('{"machine_id": 31, "reason": "slow\\u0000"}')).toEqual([
    { machine_id: "31", reason: "slow" },
  ]);
});

it.each([
  [" \n", "The /status reply is empty"],
  [COMPACT.slice(0, 60), "is not whole JSON"],
  ["<!DOCTYPE html><title>vast-manager</title>", "is a web page"],
  ['{"error":"db error: locked"}', 'is an error from vast-manager: "db error: locked"'],
  ['[{"machine_id":"31","reason":"","added_at":"2026-03-01"}]', "looks like the /bad-host reply"],
  [COMPACT.replace('"runner_id":7', '"runner_id":7e12'), "bad `runner_id` in entry 2"],
  [COMPACT.replace('"runner_id":7', '"runner_id":""'), "bad `runner_id` in entry 2"],
  [COMPACT.replace("running", "resting"), "bad `state` in entry 1"],
  ["[7]", "bad `entry` in entry 1"],
])("refuses %j, and says why", (saved, why) => {
  expect(() => parseStatus(saved)).toThrow(why);
});
