import { expect, it } from "vitest";
import { ownAddress } from "./own-address";

const ORIGIN = "http://localhost:3000";

it("returns to the page that was asked for", () => {
  expect(ownAddress("/activity?action=7", ORIGIN)).toBe(`${ORIGIN}/activity?action=7`);
});

it.each([
  "https://example.invalid/",
  "//example.invalid",
  "/\\example.invalid",
  "javascript:void 0",
  "http://[",
])("goes to the overview in place of %j", (wanted) => expect(ownAddress(wanted, ORIGIN)).toBe(`${ORIGIN}/`));
