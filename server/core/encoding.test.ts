import iconv from "iconv-lite";
import { expect, it } from "vitest";
import { decodeFile } from "./encoding";

const TEXTS = ["", "A=1", "A=é", "PASS=pässwörd\n", "K=£5€\n", '{"a":"“café”"}', "A=+ABC-+AGE-"];

it.each([
  ["utf-8", false],
  ["utf-8", true],
  ["utf-16le", true],
  ["utf-16be", true],
  ["windows-1252", false],
])("reads short files in %s (byte-order mark: %s)", (encoding, addBOM) => {
  expect(TEXTS.map((text) => decodeFile(iconv.encode(text, encoding, { addBOM })))).toEqual(TEXTS);
});

it.each(["utf-16le", "utf-16be"])("reads %s without a mark", (encoding) => {
  expect(decodeFile(iconv.encode("PASS=pässwörd\n", encoding))).toBe("PASS=pässwörd\n");
});

it.each(["utf-8", "windows-1252"])("reads %s whose only accent comes late", (encoding) => {
  expect(decodeFile(iconv.encode(`${"A=1\n".repeat(60_000)}B=é\n`, encoding)).slice(-4)).toBe("B=é\n");
});

it("refuses a binary file", () => {
  expect(() => decodeFile(Buffer.from("PK\x03\x04\0\0\x08"))).toThrow("not a text file");
});
