import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { messageTokens, promptTokens } from "@/server/llm/tokens";
import { type ChatReply, LlmError, type Message, type Prompt } from "@/server/llm/types";
import { pairCalls } from "@/server/llm/wire";
import { chatter } from "@/test/model";
import { budgetFor } from "./budget";
import { compact } from "./compact";
import { fitPrompt } from "./fit";
import type { History } from "./history";

const DONE: Message = { role: "assistant", content: "Done.", calls: [] };

function runOf(id: number, openingWords: number, resultWords: number[]): Message[] {
  return [
    { role: "user", content: `Run ${id}. ${chatter(id, openingWords)}` },
    ...resultWords.flatMap((words, turn): Message[] => [
      {
        role: "assistant",
        content: "",
        calls: [{ id: `${id}-${turn}`, name: "read_logs", arguments: "{}" }],
      },
      { role: "tool", callId: `${id}-${turn}`, content: chatter(turn, words) },
    ]),
  ];
}

describe("fitting a request", () => {
  const size = fc.constantFrom(5, 60, 400, 1_500);
  const shape = fc.tuple(size, fc.array(size, { maxLength: 4 }));

  it("stays within any limit, with every call beside its result and every turn of the current run", () => {
    let fitted = 0;
    fc.assert(
      fc.property(
        fc.array(shape, { maxLength: 8 }),
        shape,
        fc.integer({ min: 300, max: 6_000 }),
        (past, now, limit) => {
          const frame = {
            system: "Rules",
            summary: runOf(0, 60, []),
            runs: past.map((each, id) => [...runOf(id + 1, ...each), DONE]),
          };
          const current = runOf(99, ...now);
          const prompt = fitPrompt(frame, current, limit);
          if (!prompt) return limit < 900;
          fitted++;
          expect(promptTokens(prompt)).toBeLessThanOrEqual(limit);
          expect(pairCalls(prompt.messages)).toEqual(prompt.messages);
          expect(prompt.messages.at(-current.length)?.content).toMatch(/^Run 99/);
        },
      ),
      { seed: 3, numRuns: 200 },
    );
    expect(fitted).toBeGreaterThan(150);
  });

  it("shortens old results before it leaves a run out", () => {
    const runs = [runOf(1, 20, [1_500]), runOf(2, 20, [1_500])];
    const current = runOf(3, 20, [400]);
    const { messages } = fitPrompt({ system: "", summary: [], runs }, current, 1_500) as Prompt;
    expect(messages).toHaveLength(9);
    expect(messages[2]?.content).toContain("[…cut]");
    expect(messages.slice(-3)).toEqual(current);
  });
});

describe("compacting the history", () => {
  const budget = budgetFor(6_000);
  const ROOM = 4_000;
  const history = (count: number): History => ({
    summary: { text: "The old summary.", droppedRuns: 0 },
    runs: Array.from({ length: count }, (_, index) => ({
      id: index + 1,
      messages: runOf(index + 1, 150, [20]),
    })),
  });
  const reply = (content: string, cutOff = false): ChatReply => ({
    message: { role: "assistant", content, calls: [] },
    cutOff,
  });
  const sizeOf = ({ runs }: History) => messageTokens(runs.flatMap((run) => run.messages));

  it("leaves a history that fits alone", async () => {
    const small = history(3);
    expect(await compact(small, ROOM, budget, () => expect.unreachable())).toBe(small);
  });

  it("summarises the oldest runs in pieces that fit, each building on the last", async () => {
    const prompts: Prompt[] = [];
    const result = await compact(history(40), ROOM, budget, async (prompt) =>
      reply(`Summary ${prompts.push(prompt)}.`),
    );

    expect(prompts.length).toBeGreaterThan(1);
    for (const prompt of prompts) expect(promptTokens(prompt)).toBeLessThanOrEqual(6_000);
    expect(prompts[0]?.messages[0]?.content).toMatch(/The old summary\.[\s\S]*Run 1\./);
    expect(prompts[1]?.messages[0]?.content).toContain("Summary 1.");
    expect(result.summary).toEqual({ text: `Summary ${prompts.length}.`, droppedRuns: 0 });
    expect(result.runs.at(-1)?.id).toBe(40);
    expect(sizeOf(result)).toBeLessThan(ROOM / 2);
  });

  it.each<[string, () => Promise<ChatReply>]>([
    ["fails", () => Promise.reject(new LlmError("unavailable", "Down"))],
    ["is cut off", async () => reply("Half a sum", true)],
    [
      "gives only a verdict",
      async () => reply('<verdict>{"action": false, "state_changed": false}</verdict>'),
    ],
  ])(
    "keeps the old summary, and drops only the runs that it must, when the summariser %s",
    async (_, summarise) => {
      const result = await compact(history(40), ROOM, budget, summarise);
      expect(result.summary).toEqual({ text: "The old summary.", droppedRuns: 40 - result.runs.length });
      expect(result.runs).toEqual(history(40).runs.slice(-result.runs.length));
      expect(sizeOf(result)).toBeGreaterThan(ROOM / 2);
      expect(sizeOf(result)).toBeLessThan(ROOM);
    },
  );

  it("does not let the runs of an outage push out those that the model answered", async () => {
    const outage = Array.from({ length: 60 }, (_, index) => ({
      id: 10 + index,
      messages: runOf(10 + index, 100, []),
    }));
    const before = history(3);
    const result = await compact({ ...before, runs: [...before.runs, ...outage] }, ROOM, budget, () =>
      expect.unreachable(),
    );
    expect(result).toEqual(before);
  });
});
