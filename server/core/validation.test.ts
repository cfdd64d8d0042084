import { expect, it } from "vitest";
import { z } from "zod";
import { faultsIn } from "./validation";

it("words every fault plainly, once for each value, and keeps a schema's own words", () => {
  const schema = z.object({
    huge: z.int().max(2_000),
    unbounded: z.int(),
    half: z.int(),
    zero: z.number().positive(),
    absent: z.string(),
    long: z.string().max(2),
    choice: z.enum(["a", "b"]),
    own: z.string().regex(/x/, "needs an x"),
  });
  const input = { huge: 1e30, unbounded: 1e30, half: 0.5, zero: 0, long: "abc", choice: "c", own: "y" };
  expect(faultsIn(schema.safeParse(input).error)).toEqual([
    "huge: must be at most 2000",
    "unbounded: is far out of range",
    "half: must be a whole number",
    "zero: must be more than 0",
    "absent: is missing",
    "long: must have at most 2 characters",
    "choice: must be one of a, b",
    "own: needs an x",
  ]);
});
