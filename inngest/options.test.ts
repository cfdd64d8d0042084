import { expect, it } from "vitest";
import { inngestOptions } from "./options";

const KEYS = { INNGEST_EVENT_KEY: "event", INNGEST_SIGNING_KEY: "abcd" };

it.each([{}, { INNGEST_DEV: "0" }, { INNGEST_DEV: " ", INNGEST_EVENT_KEY: "" }])("is off with %o", (env) => {
  expect(inngestOptions(env, "127.0.0.1")).toBeNull();
});

it.each([
  [{ INNGEST_DEV: "1" }, { dev: true, baseUrl: "http://127.0.0.1:8288" }],
  [{ INNGEST_DEV: "http://127.0.0.1:9000" }, { dev: true, baseUrl: "http://127.0.0.1:9000" }],
  [KEYS, { dev: false, baseUrl: undefined }],
  [
    { ...KEYS, INNGEST_DEV: "false", INNGEST_BASE_URL: "http://127.0.0.1:9" },
    { dev: false, baseUrl: "http://127.0.0.1:9" },
  ],
])("reads %o", (env, expected) => {
  expect(inngestOptions(env, "127.0.0.1")).toMatchObject(expected);
});

it.each(["0.0.0.0", "::", "192.168.1.5", "127.example.com"])(
  "refuses dev mode on %s, even with keys",
  (host) => {
    expect(() => inngestOptions({ ...KEYS, INNGEST_DEV: "1" }, host)).toThrow(
      "INNGEST_DEV accepts unsigned calls",
    );
    expect(inngestOptions(KEYS, host)).not.toBeNull();
  },
);

it.each([
  [{ INNGEST_EVENT_KEY: "event" }, "INNGEST_SIGNING_KEY is required"],
  [{ INNGEST_BASE_URL: "http://127.0.0.1:9" }, "INNGEST_EVENT_KEY is required"],
  [{ INNGEST_DEV: "maybe" }, "INNGEST_DEV must be"],
])("names the variable that is wrong in %o", (env, message) => {
  expect(() => inngestOptions(env, "127.0.0.1")).toThrow(message);
});
