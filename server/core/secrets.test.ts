import { expect, it } from "vitest";
import { HttpStatusError } from "./http";
import { MIN_SECRET_LENGTH, Secrets } from "./secrets";
import { truncate } from "./text";

const KEY = "0f1e2d3c0f1e2d3c4b5a69788796a5b4c3d2e1f0";

const secrets = new Secrets();
secrets.add(KEY);

it("takes out what is left of a secret, wherever an error's excerpt cut it", () => {
  for (let padding = 100; padding <= 160; padding++) {
    const { message } = new HttpStatusError(401, new Headers(), `${"x".repeat(padding)} ${KEY} is wrong`);
    const shown = secrets.redact(`The queue said: ${message}. Check its address.`);
    expect(shown).toMatch(
      /^The queue said: HTTP 401: x+ ?(\[redacted]|[\da-f]{0,7})[ a-z]*…?\. Check its address\.$/,
    );
    expect(shown).not.toContain(KEY.slice(0, MIN_SECRET_LENGTH));
  }
});

it("leaves other shortened text as it is", () => {
  const text = `${truncate("an ordinary sentence that goes on", 20)} and 0f1e…`;
  expect(secrets.redact(text)).toBe(text);
});

it("cleans a secret that a terminal escape has split", () => {
  expect(secrets.clean(`${KEY.slice(0, 20)}\u001b[0m${KEY.slice(20)} was refused`, 15)).toBe(
    "[redacted] was…",
  );
});
