import fc from "fast-check";
import { expect, it } from "vitest";
import { chatter, requestTokens } from "@/test/model";
import { capTokens, countTokens, promptTokens, roomFor } from "./tokens";
import { wireMessages } from "./wire";

const anyText = fc.oneof(
  fc.string({ unit: "grapheme", maxLength: 300, size: "max" }),
  fc.string({ unit: fc.constantFrom('"', "\\", "\n", " ", "7", "字", "🔥"), maxLength: 300, size: "max" }),
  fc.nat(300).map((words) => chatter(words, words)),
);

it("caps any text at any size, and leaves well-formed text", () => {
  fc.assert(
    fc.property(anyText, fc.integer({ min: 3, max: 400 }), (text, max) => {
      const capped = capTokens(text, max);
      expect(roomFor(capped)).toBeLessThanOrEqual(max);
      expect(capped.isWellFormed()).toBe(true);
      if (roomFor(text) <= max) expect(capped).toBe(text);
    }),
    { seed: 1, numRuns: 150 },
  );
});

it("never counts a request as smaller than its body", () => {
  fc.assert(
    fc.property(anyText, fc.array(anyText, { maxLength: 5 }), (system, texts) => {
      const prompt = { system, messages: texts.map((content) => ({ role: "user" as const, content })) };
      const body = { model: "m", max_tokens: 4_096, messages: wireMessages(prompt, "m") };
      expect(promptTokens(prompt)).toBeGreaterThanOrEqual(requestTokens(body as never));
    }),
    { seed: 2, numRuns: 50 },
  );
});

it("counts a tokenizer's special marks as text", () => {
  expect(countTokens("<|endoftext|>")).toBeGreaterThan(1);
});

it("keeps the start of a huge result, and says that it was cut", () => {
  expect(capTokens(`start ${"a".repeat(5_000_000)}`, 100)).toMatch(/^start a{300,400} \[…cut\]$/);
});
