import { expect, it, vi } from "vitest";
import { Secrets } from "@/server/core/secrets";
import { captureConsole, createLogger } from "./logger";

function recorded() {
  const lines: string[] = [];
  const secrets = new Secrets();
  return { lines, secrets, log: createLogger("info", secrets, { write: (line) => lines.push(line) }) };
}

it("removes a secret from the message, from fields and from an error's causes", () => {
  const { lines, secrets, log } = recorded();
  const secret = 'quo"ted-s3cr3t';
  secrets.add(secret);
  const err = new Error("failed", { cause: new Error(`refused ${secret}`) });
  log
    .child({ job: secret })
    .error({ err, deep: [{ text: secret }], apiKey: "never-registered" }, `saw ${secret}`);

  expect(lines.join()).not.toMatch(/s3cr3t|never-registered/);
  expect(JSON.parse(lines[0])).toMatchObject({
    level: "error",
    msg: "saw [redacted]",
    err: { message: "failed: refused [redacted]" },
  });
});

it("writes one line of JSON, whatever a stranger's text holds", () => {
  const { lines, log } = recorded();
  log.info({ text: "-----BEGIN RSA PRIVATE KEY-----\nabc", token: 12345, after: 1 }, "a\n\u001b[2Jb");

  expect(lines[0].trimEnd()).not.toContain("\n");
  expect(JSON.parse(lines[0])).toMatchObject({ text: "[redacted]", after: 1, msg: "a\nb" });
});

it("takes in what libraries print to the console", () => {
  const { lines, secrets, log } = recorded();
  secrets.add("s3cr3t-value");
  vi.stubGlobal("console", {});
  captureConsole(log);
  console.error("failed with %s:", "s3cr3t-value", { status: 401 });
  vi.unstubAllGlobals();

  expect(JSON.parse(lines[0])).toMatchObject({
    level: "error",
    msg: "failed with [redacted]: { status: 401 }",
  });
});
