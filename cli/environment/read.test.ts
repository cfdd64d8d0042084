import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, it } from "vitest";
import { Secrets } from "@/server/core/secrets";
import { queueSourcesOf, sourcesInUse } from "@/server/demand/source";
import { readEnvironmentFile } from "./file";
import { misspeltVariables, parseEnvironment } from "./read";

const folder = mkdtempSync(join(tmpdir(), "fleetwarden-env-"));
afterAll(() => rmSync(folder, { recursive: true }));

function fromFile(content: string | Buffer) {
  const path = join(folder, ".env");
  writeFileSync(path, content);
  return parse(readEnvironmentFile(path));
}

function parse(source: Record<string, string>) {
  return parseEnvironment(source, new Secrets());
}

it("gives each pool the queue in its own variable, and hides that password too", () => {
  const [first, second] = ["redis://127.0.0.1:1", "redis://user:a-long-password@127.0.0.1:2"];
  const secrets = new Secrets();
  const source = {
    QUEUE_URL: first,
    QUEUE_URL_SAME: ` "${first}"`,
    QUEUE_URL_LIVE_CHAT: second,
    QUEUE_URL_UNSET: "",
  };
  expect(queueSourcesOf(parseEnvironment(source, secrets))).toEqual({
    shared: "QUEUE_URL",
    own: { same: "QUEUE_URL", "live-chat": "QUEUE_URL_LIVE_CHAT" },
  });
  expect(secrets.clean(second, 100)).not.toContain("a-long-password");
  expect(() => fromFile("QUEUE_URL_A=redis://:cut#short@127.0.0.1")).toThrow(
    "has a # that would start a comment",
  );
});

describe("a .env file", () => {
  const values = { VAST_API_KEY: "0123abcd", PORT: "8080", DEMAND_URL: "http://127.0.0.1:9/queue?a=1&b=$2" };
  const written = (line: (name: string, value: string) => string, end = "\n") =>
    Object.entries(values)
      .map(([name, value]) => line(name, value) + end)
      .join("");
  const clean = written((name, value) => `${name}=${value}`);

  it.each<[string, string | Buffer]>([
    ["clean", clean],
    ["with a byte-order mark", `\ufeff${clean}`],
    ["with Windows line ends", clean.replaceAll("\n", "\r\n")],
    ["with old Mac line ends", clean.replaceAll("\n", "\r")],
    ["as UTF-16, from PowerShell", Buffer.from(`\ufeff${clean.replaceAll("\n", "\r\n")}`, "utf16le")],
    ["as big-endian UTF-16", Buffer.from(`\ufeff${clean}`, "utf16le").swap16()],
    ["with double quotes", written((name, value) => `${name}="${value}"`)],
    ["with single quotes", written((name, value) => `${name}='${value}'`, "\r\n")],
    ["with a word processor's quotes", written((name, value) => `${name}=“${value}”`)],
    ["with stray spaces", written((name, value) => ` \t${name} = ${value}\u00a0 `)],
    ["with spaces inside the quotes", written((name, value) => `${name}=" ${value} " `)],
    ["with export and comments", written((name, value) => `# about\n\nexport ${name}=${value} # why`)],
    ["with an empty value first", `OPENAI_MODEL=\n${clean}`],
    ["with another program's variables", `OTHER="two\nlines"\nCOLOUR=a#b\n${clean}`],
    ["without a last newline", clean.trimEnd()],
  ])("reads the same %s", (_form, content) => {
    expect(fromFile(content)).toEqual(parse(values));
    expect(fromFile(content)).toMatchObject({ ...values, PORT: 8080 });
  });

  it.each([
    ["VAST_API_KEY s3cr3tvalue", /line 2, VAST_API_KEY, needs an =/],
    ['VAST_API_KEY="s3cr3tvalue', /line 2, VAST_API_KEY, does not end with the quote/],
    ["FLEETWARDEN_TOKEN=s3cr3t#value", /line 2, FLEETWARDEN_TOKEN, has a # .* quotes/],
  ])("refuses %s by its line, without quoting the value", (line, message) => {
    expect(() => fromFile(`PORT=1\n${line}\n`)).toThrow(message);
    expect(() => fromFile(`PORT=1\n${line}\n`)).not.toThrow(/s3cr3t/);
  });

  it("gives a value whole or refuses it by name, however its line is mistyped", () => {
    const noise = fc.string({ unit: fc.constantFrom(..." \t\u00a0\"'`#=:\\"), maxLength: 3 });
    const property = fc.property(noise, noise, noise, (before, between, after) => {
      let token: string | undefined;
      try {
        token = fromFile(
          `FLEETWARDEN_TOKEN=${before}s3cr3t${between}value${after}\nPORT=1\n`,
        ).FLEETWARDEN_TOKEN;
      } catch (error) {
        expect(error.message).toContain("FLEETWARDEN_TOKEN");
        expect(error.message).not.toContain("s3cr3t");
        return;
      }
      const hasComment = /(^|[\s"'`])#/.test(`${before}s3cr3t${between}`);
      if (!hasComment) expect(token).toContain(`s3cr3t${between}value`);
    });
    fc.assert(property, { seed: 7, numRuns: 500 });
  });

  it("keeps a # inside quotes", () => {
    expect(fromFile('FLEETWARDEN_TOKEN="a#b" # mine').FLEETWARDEN_TOKEN).toBe("a#b");
  });

  it("may be missing or a folder, but not huge", () => {
    mkdirSync(join(folder, "venv"));
    expect(readEnvironmentFile(join(folder, "missing"))).toEqual({});
    expect(readEnvironmentFile(join(folder, "venv"))).toEqual({});
    expect(() => fromFile("#".repeat(1_000_001))).toThrow("larger than 1 MB");
  });
});

describe("the environment", () => {
  it("listens on loopback by default, and takes an empty value as none", () => {
    expect(parse({ VAST_API_KEY: " ", PORT: '""' })).toMatchObject({
      PORT: 3000,
      FLEETWARDEN_HOST: "127.0.0.1",
      FLEETWARDEN_WORKER_PORT: 1235,
      FLEETWARDEN_WORKER_HOST: "127.0.0.1",
      VAST_API_KEY: undefined,
    });
  });

  it("drops the quotes and carriage returns that Docker passes on", () => {
    expect(parse({ VAST_API_KEY: '"abcd"\r', VAST_URL: "http://127.0.0.1:9/\r" })).toMatchObject({
      VAST_API_KEY: "abcd",
      VAST_URL: "http://127.0.0.1:9",
    });
  });

  it.each([
    ["PORT", "eighty"],
    ["PORT", "65536"],
    ["FLEETWARDEN_WORKER_PORT", "-1"],
    ["FLEETWARDEN_HOST", "127.0.0.1:3000"],
    ["FLEETWARDEN_TOKEN", "pässword"],
    ["FLEETWARDEN_PUBLIC_URL", "fleet.example.com"],
    ["FLEETWARDEN_LOG_LEVEL", "loud"],
    ["VAST_API_KEY", "two words"],
    ["VAST_URL", "http://127.0.0.1:9/api/v0"],
    ["DATABASE_URL", "mysql://u:hunter2hunter2@db/fleet"],
    ["DATABASE_URL", "postgres://u:hunter2/hunter2@db/fleet"],
    ["CURIO_DATABASE_URL", "http://u:hunter2hunter2@db"],
    ["DEMAND_URL", "localhost:8080/queue"],
    ["FLEETWARDEN_SLACK_URL", "hooks.example.com/hunter2"],
  ])("names %s when it is %s, and does not repeat the value", (name, value) => {
    expect(() => parse({ [name]: value })).toThrow(new RegExp(`^${name} `));
    expect(() => parse({ [name]: value })).not.toThrow(value);
  });

  it.each([
    ["DATABASE_URL", "postgresql://fleet@/fleet?host=/var/run/postgresql"],
    ["CURIO_DATABASE_URL", "postgres://u:p@one:5433,two:5433/yugabyte"],
    ["FLEETWARDEN_HOST", "::1"],
  ])("accepts %s=%s", (name, value) => {
    expect(parse({ [name]: value })).toHaveProperty(name, value);
  });

  it("takes any QUEUE_URL beside another source, since a worker may use that name", () => {
    const env = parse({ DEMAND_URL: "http://127.0.0.1:9", QUEUE_URL: "not an address" });
    expect(sourcesInUse((name) => env[name])).toEqual(["DEMAND_URL"]);
  });

  it("points out names that are nearly ours", () => {
    const source = { FLEETWARDEN_HEARBEAT_URL: "x", vast_api_key: "x", FLEETWARDEN_HOST: "x", HOME: "x" };
    expect(misspeltVariables(source)).toEqual(["FLEETWARDEN_HEARBEAT_URL", "vast_api_key"]);
  });

  it("reports every fault at once", () => {
    const url = "http://127.0.0.1:9";
    expect(() =>
      parse({ PORT: "x", DEMAND_URL: url, PROMETHEUS_URL: url, FLEETWARDEN_WEBHOOK_URL: url }),
    ).toThrow(/PORT must.*DEMAND_URL and PROMETHEUS_URL.*FLEETWARDEN_WEBHOOK_SECRET must/s);
  });

  it("hides keys, alert addresses and the passwords inside addresses", () => {
    const secrets = new Secrets();
    const source = {
      VAST_API_KEY: "aaaa1111bbbb",
      FLEETWARDEN_NTFY_URL: "http://127.0.0.1:9/my-topic",
      DATABASE_URL: "postgres://fleet:open%20sesame@127.0.0.1:9/fleet",
    };
    parseEnvironment(source, secrets);
    expect(secrets.redact("aaaa1111bbbb, http://127.0.0.1:9/my-topic, open sesame, fleet")).toBe(
      "[redacted], [redacted], [redacted], fleet",
    );
  });
});
