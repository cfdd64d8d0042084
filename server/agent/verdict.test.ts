import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { verdict } from "@/test/model";
import { type Facts, NO_DEEDS, parseVerdict, settleVerdict } from "./verdict";

describe("reading a verdict", () => {
  it.each([
    ["as asked", verdict(true, false)],
    ["under the other key", '<verdict>{"action": true, "meaningful_state_change": false}</verdict>'],
    [
      "fenced inside the tags",
      '<verdict>\n```json\n{"action": true, "state_changed": false}\n```\n</verdict>',
    ],
    ["fenced, without tags", 'Done.\n```json\n{"state_changed": false, "action": true}\n```'],
    ["without its closing tag or brace", '<VERDICT>{"action": true, "state_changed": false'],
    ["in Python's spelling", "<verdict>{'action': True, 'state_changed': False,}</verdict>"],
    ["with quoted values", '<verdict>{"action": "true", "state_changed": "false"}</verdict>'],
    ["escaped", '<verdict>{\\"action\\": true, \\"state_changed\\": false}</verdict>'],
    ["in Markdown", "**action**: true\n**state_changed**: false"],
    [
      "with another key between",
      '<verdict>{"action": true, "why": "rented", "state_changed": false}</verdict>',
    ],
    ["repeated: the last counts", `${verdict(false, true)} No, wait. ${verdict(true, false)}`],
    ["followed by a broken one", `${verdict(true, false)} <verdict>{"action": `],
    [
      "tagged, before one quoted from a log",
      `${verdict(true, false)} It said action=false state_changed=true`,
    ],
  ])("reads one %s", (_, text) => {
    expect(parseVerdict(text)).toEqual({ action: true, stateChanged: false });
  });

  it.each([
    "",
    "All is well.",
    "<verdict></verdict>",
    '<verdict>{"action": false}</verdict>',
    '{"action": 0, "state_changed": null}',
    '{"transaction": false, "state_changed": false}',
  ])("finds none in %j", (text) => expect(parseVerdict(text)).toBeNull());

  const noise = fc.string({
    unit: fc.oneof(
      fc.constantFrom(
        "<verdict>",
        "</verdict>",
        '"action"',
        '"state_changed"',
        ":",
        "true",
        "false",
        "{",
        "}",
        "```",
        " ",
        "\n",
      ),
      fc.string({ unit: "binary", maxLength: 3 }),
    ),
    maxLength: 60,
  });

  it("reads a closing verdict rightly, whatever comes before it", () => {
    fc.assert(
      fc.property(noise, fc.boolean(), fc.boolean(), (before, action, stateChanged) => {
        expect(parseVerdict(before + verdict(action, stateChanged))).toEqual({ action, stateChanged });
      }),
      { seed: 11, numRuns: 1_000 },
    );
  });

  it("never reads a damaged verdict as its opposite", () => {
    fc.assert(
      fc.property(
        fc.boolean(),
        fc.boolean(),
        fc.nat(60),
        fc.nat(12),
        fc.string({ maxLength: 4 }),
        (action, stateChanged, at, cut, put) => {
          const whole = verdict(action, stateChanged);
          const read = parseVerdict(whole.slice(0, at) + put + whole.slice(at + cut));
          expect([null, { action, stateChanged }]).toContainEqual(read);
        },
      ),
      { seed: 12, numRuns: 1_000 },
    );
  });
});

describe("the ledger outranks the verdict", () => {
  const IDLE = { action: false, stateChanged: false };
  const NOTHING: Facts = {
    ledger: [],
    ...NO_DEEDS,
    failed: false,
    answeredMessage: false,
  };

  it("lets a run go when the model and the ledger agree that it was idle", () => {
    expect(settleVerdict(IDLE, NOTHING)).toEqual({ ...IDLE, kept: false });
  });

  it.each<[string, Parameters<typeof settleVerdict>[0], Partial<Facts>, boolean, boolean | null]>([
    ["denies an action that the ledger has", IDLE, { ledger: ["pending"] }, true, true],
    ["only asked for approval", IDLE, { ledger: ["awaiting_approval"] }, true, false],
    ["was refused", IDLE, { askedGate: true }, false, false],
    ["claims an action that never happened", { action: true, stateChanged: false }, {}, false, false],
    ["denies an alert that it sent", IDLE, { sentAlert: true }, true, false],
    ["kept a note, and says so", { action: true, stateChanged: false }, { keptMemory: true }, true, false],
    ["saw a change", { action: false, stateChanged: true }, {}, false, true],
    ["gave no verdict", null, {}, false, null],
    ["failed", IDLE, { failed: true }, false, false],
    ["answered a message", IDLE, { answeredMessage: true }, false, false],
  ])("keeps a run that %s", (_, claim, facts, action, stateChanged) => {
    expect(settleVerdict(claim, { ...NOTHING, ...facts })).toEqual({ action, stateChanged, kept: true });
  });
});
