import { createRequire } from "node:module";
import type { Message, Prompt } from "./types";
import { toWire, wireTools } from "./wire";

type Encoding = typeof import("gpt-tokenizer/encoding/cl100k_base");

/** Tokenizing takes time quadratic in a word's length, so very long words are split first. */
const LONG_WORD = /(\P{ASCII}{12}|\S{64}|\s{64})/u;

/** Text past this is reckoned from its bytes, so that no text can hold up the event loop for long. */
const MAX_COUNTED_CHARACTERS = 50_000;

const MAX_REMEMBERED_CHARACTERS = 1_000_000;

/** Tokens allowed for the rest of a request: the model's name, the reply cap and a retry's reminder. */
const ENVELOPE_TOKENS = 80;

const CUT_MARK = " […cut]";

let encoding: Encoding | undefined;
const remembered = new Map<string, number>();
let rememberedCharacters = 0;

/** The vocabulary takes 35 MB and 0.2 s, so it is loaded on first use: never while the agent is off. */
function loadEncoding(): Encoding {
  const loaded: Encoding = createRequire(import.meta.url)("gpt-tokenizer/encoding/cl100k_base");
  loaded.setMergeCacheSize(2_000);
  return loaded;
}

/** Estimates the tokens that a server will count. Counts are cached, as each request repeats the last. */
export function countTokens(text: string): number {
  if (text.length > MAX_COUNTED_CHARACTERS) {
    return countTokens(text.slice(0, MAX_COUNTED_CHARACTERS)) + Math.ceil(uncountedBytes(text) / 4);
  }
  const known = remembered.get(text);
  if (known !== undefined) return known;

  encoding ??= loadEncoding();
  let tokens = 0;
  // A log may hold `<|endoftext|>`, which is only text here.
  const asText = { disallowedSpecial: new Set<string>() };
  for (const piece of text.split(LONG_WORD)) tokens += encoding.countTokens(piece, asText);

  rememberedCharacters += text.length;
  if (rememberedCharacters > MAX_REMEMBERED_CHARACTERS) {
    remembered.clear();
    rememberedCharacters = text.length;
  }
  remembered.set(text, tokens);
  return tokens;
}

function uncountedBytes(text: string): number {
  return Buffer.byteLength(text.slice(MAX_COUNTED_CHARACTERS));
}

/**
 * A cautious count of the tokens that a value takes as JSON. Tokenizers differ, so it is at least one token
 * for every four bytes, and one for every byte of text that was too long to count.
 */
export function roomFor(value: unknown): number {
  const json = JSON.stringify(value);
  const counted = countTokens(json.slice(0, MAX_COUNTED_CHARACTERS)) + uncountedBytes(json);
  return Math.max(counted, Math.ceil(Buffer.byteLength(json) / 4)) + 1;
}

export function messageTokens(messages: readonly Message[]): number {
  return messages.reduce((sum, message) => sum + roomFor(toWire(message)), 0);
}

/** The size of a whole request, as `context_tokens` limits it. */
export function promptTokens({ system, messages, tools }: Prompt, measure = roomFor): number {
  const parts = [{ role: "system", content: system }, ...messages.map(toWire), ...wireTools(tools ?? [])];
  return parts.reduce((sum, part) => sum + measure(part), ENVELOPE_TOKENS);
}

/** As much of the text's start as fits, with a mark where it was cut. */
export function capTokens(text: string, maxTokens: number): string {
  let kept = text.slice(0, Math.max(0, maxTokens) * 4);
  while (kept.length > 0) {
    const candidate = kept.length === text.length ? text : kept.toWellFormed() + CUT_MARK;
    const room = roomFor(candidate);
    if (room <= maxTokens) return candidate;
    kept = kept.slice(0, Math.floor(((kept.length * maxTokens) / room) * 0.97));
  }
  return "";
}
