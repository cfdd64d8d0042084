import { getEventListeners } from "node:events";
import { describe, expect, it } from "vitest";
import { systemClock } from "@/server/core/clock";
import { manualClock } from "@/test/clock";
import { calls, chatter, completion, MockModel, type Reply, refuses, says, toolCalls } from "@/test/model";
import { startReceiver } from "@/test/receiver";
import { createLlmClient } from "./client";
import type { ChatRequest, Message, Usage } from "./types";

const STOP = { name: "stop_instance", description: "Stops one.", parameters: { type: "object" } };
const HELLO: Message = { role: "user", content: "Hello" };
const REQUEST: ChatRequest = {
  system: "Be brief.",
  messages: [HELLO],
  tools: [STOP],
  maxReplyTokens: 500,
  timeoutMs: 240_000,
};

/** Makes a mock server that gives these replies in order, and then repeats the last one. */
function serverThatReplies(...replies: Reply[]) {
  const server = new MockModel(replies.pop());
  server.willReply(...replies);
  const clock = manualClock();
  const started = clock.now().getTime();
  const usage: Usage[] = [];
  const clientFor = (model: string) =>
    createLlmClient({
      baseUrl: "http://127.0.0.1:9/v1",
      apiKey: null,
      model,
      clock,
      random: () => 0.5,
      fetch: (url, init) => server.handle(new Request(url, init)),
    });
  const client = clientFor("first");
  const ask = (request: Partial<ChatRequest> = {}) =>
    client.complete({ ...REQUEST, onUsage: (used) => usage.push(used), ...request });
  return { server, clock, usage, ask, clientFor, waitedMs: () => clock.now().getTime() - started };
}

describe("replies", () => {
  it.each([
    ["empty choices", () => Response.json({ choices: [] })],
    ["no choices", () => Response.json({ id: "x" })],
    ["a choice without a message", () => Response.json({ choices: [{}] })],
    [
      "endless parts",
      () => Response.json({ choices: [{ message: { content: Array(50_000).fill({ text: "a" }) } }] }),
    ],
    ["an empty body", () => new Response("")],
    ["a web page", () => new Response("<html>Welcome</html>")],
  ])("tries again after %s, and then gives a typed error", async (_, reply) => {
    const flaky = serverThatReplies(reply, says("Hi"));
    expect((await flaky.ask()).message.content).toBe("Hi");

    const broken = serverThatReplies(reply);
    await expect(broken.ask()).rejects.toMatchObject({ code: "no_answer" });
    expect(broken.server.requests).toHaveLength(3);
  });

  it.each([
    [{ error: { code: 402, message: "Add credits" } }, "no_credit"],
    [{ error: { code: 429, message: "Slow down" } }, "rate_limited"],
    [{ error: "the backend fell over" }, "unavailable"],
    [
      {
        choices: [
          { finish_reason: "error", error: { code: 401, message: "No" }, message: { content: "Half" } },
        ],
      },
      "key_refused",
    ],
    [{ choices: [{ finish_reason: "error", message: { content: "Half" } }] }, "unavailable"],
  ])("finds the error inside a 200: %j", async (body, code) => {
    await expect(serverThatReplies(Response.json(body)).ask()).rejects.toMatchObject({ code });
  });

  it("replaces call ids that are blank or were used before, and keeps good ones", async () => {
    const earlier: Message[] = [
      HELLO,
      { role: "assistant", content: "", calls: [{ id: "old", name: STOP.name, arguments: "{}" }] },
      { role: "tool", callId: "old", content: "Done" },
    ];
    const given = ["good", "good", "", "old", "hidden"];
    const { ask } = serverThatReplies(
      calls(...given.map((id): [string, object, string] => [STOP.name, {}, id])),
    );
    const ids = (await ask({ messages: earlier, takenCallIds: ["hidden"] })).message.calls.map(
      ({ id }) => id,
    );

    expect(ids[0]).toBe("good");
    expect(new Set(ids).size).toBe(5);
    for (const id of ids.slice(1)) expect(id).toMatch(/^[a-z0-9]{9}$/);
  });

  it("takes arguments as an object, and sends them back as text", async () => {
    const tool_calls = [{ id: "a", function: { name: STOP.name, arguments: { vast_id: 7 } } }];
    const { ask, server } = serverThatReplies(completion({ tool_calls }), says("Done"));
    const { message } = await ask();
    await ask({ messages: [HELLO, message] });
    expect(server.last.messages[2]?.tool_calls?.[0]?.function.arguments).toBe('{"vast_id":7}');
  });

  it.each(['{"vast_id": 90', "{vast_id: 9001}", "[9001]", "9001", `{"reason":"${"x".repeat(9_000)}"}`])(
    "neither repairs nor replays broken arguments: %#",
    async (text) => {
      const { message } = await serverThatReplies(calls([STOP.name, text])).ask();
      expect(message.calls).toMatchObject([{ arguments: "{}", defect: "broken_arguments" }]);
    },
  );

  it.each([
    { content: '<tool_call>\n{"name": "stop_instance", "arguments": {"vast_id": 1}}\n</tool_call>' },
    { content: "<function=stop_instance><parameter=vast_id>1</parameter></function>" },
    { content: '```json\n{"name": "stop_instance", "arguments": {"vast_id": 1}}\n```' },
    { content: "<think>I will <tool_call>stop</tool_call></think>" },
    { content: null, reasoning_content: '{"name": "stop_instance", "arguments": {}}' },
  ])("asks once more when a call is written as text, then blames the parser: %j", async (message) => {
    const { ask, server } = serverThatReplies(completion(message));
    await expect(ask()).rejects.toMatchObject({
      code: "unparsed_calls",
      message: expect.stringContaining("parser"),
    });
    expect(server.requests).toHaveLength(2);
    expect(server.last.messages.at(-1)?.content).toContain("tool interface");
  });

  it("can ask once more after a tool's result, where no user message may stand", async () => {
    const { ask, server } = serverThatReplies(calls([STOP.name, {}]), says("<tool_call>"), says("Done"));
    const { message } = await ask();
    const result: Message = { role: "tool", callId: "call_0", content: "Stopped" };
    expect((await ask({ messages: [HELLO, message, result] })).message.content).toBe("Done");
    expect(server.faults).toEqual([]);
  });

  it("accepts an answer that only speaks of a tool", async () => {
    const text = 'I would use stop_instance, whose "arguments" name the machine.';
    expect((await serverThatReplies(says(text)).ask()).message.content).toBe(text);
  });

  it("goes by the calls that are present, not by finish_reason", async () => {
    const tool_calls = toolCalls([STOP.name, { vast_id: 1 }]);
    const forced = await serverThatReplies(completion({ tool_calls }, { finish_reason: "stop" })).ask();
    expect(forced.message.calls).toEqual([{ id: "call_0", name: STOP.name, arguments: '{"vast_id":1}' }]);

    const none = await serverThatReplies(
      completion({ content: "Hi" }, { finish_reason: "tool_calls" }),
    ).ask();
    expect(none.message.calls).toEqual([]);
  });

  it.each([{ finish_reason: "length" }, { finish_reason: "tool_calls", usage: { completion_tokens: 500 } }])(
    "lets no call of a reply that was cut off run, however whole it looks: %j",
    async (ending) => {
      const tool_calls = toolCalls([STOP.name, { vast_id: 1 }], [STOP.name, { vast_id: 2 }]);
      const { message } = await serverThatReplies(completion({ tool_calls }, ending)).ask();
      expect(message.calls.map((call) => call.defect)).toEqual(["cut_off", "cut_off"]);
    },
  );

  it.each(["<think>Hmm</think>\nHi", "Hmm</think>Hi"])("leaves out the thinking in %j", async (text) => {
    expect((await serverThatReplies(says(text)).ask()).message.content).toBe("Hi");
  });

  it.each(["<think>Hmm, and then", "<think>Hmm</think>  ", ""])("takes %j for no answer", async (text) => {
    await expect(serverThatReplies(says(text)).ask()).rejects.toMatchObject({ code: "no_answer" });
  });

  it.each([undefined, null, { prompt_tokens: 0, completion_tokens: 0 }])(
    "estimates usage given as %j",
    async (usage) => {
      const server = serverThatReplies(completion({ content: chatter(1, 100) }, { usage }));
      await server.ask({ system: chatter(2, 1_000) });
      expect(server.usage[0]?.promptTokens).toBeGreaterThan(1_000);
      expect(server.usage[0]?.completionTokens).toBeGreaterThan(100);
    },
  );

  it("reports the server's own usage, for a useless reply too", async () => {
    const usage = { prompt_tokens: 90, completion_tokens: 7 };
    const server = serverThatReplies(
      completion({ content: "" }, { usage }),
      completion({ content: "Hi" }, { usage }),
    );
    await server.ask();
    expect(server.usage).toEqual(Array(2).fill({ promptTokens: 90, completionTokens: 7 }));
  });

  it("makes the model's text plain, from a string or from parts", async () => {
    const content = [
      { type: "text", text: "\u001b[31mred\u0000" },
      { type: "text", text: " \ud800" },
    ];
    expect((await serverThatReplies(completion({ content })).ask()).message.content).toBe("red \ufffd");
  });

  it.each([
    [{ content: null, refusal: "I cannot help with that." }, "stop", "I cannot help with that."],
    [{ tool_calls: toolCalls([STOP.name, {}]), refusal: null }, "content_filter", "content filter"],
  ])(
    "says why an answer was withheld, and neither acts nor asks again",
    async (message, finish_reason, why) => {
      const { ask, server } = serverThatReplies(completion(message, { finish_reason }));
      await expect(ask()).rejects.toMatchObject({ code: "rejected", message: expect.stringContaining(why) });
      expect(server.requests).toHaveLength(1);
    },
  );

  it("takes only so many calls from one reply", async () => {
    const { message } = await serverThatReplies(calls(...Array(500).fill([STOP.name, {}]))).ask();
    expect(message.calls).toHaveLength(32);
  });

  it("gives up on an endless reply", async () => {
    const endless = () =>
      new Response(new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(65_536)) }));
    await expect(serverThatReplies(endless).ask()).rejects.toThrow("larger than 1 MB");
  });
});

describe("requests", () => {
  it.each([
    { reasoning_content: "First \u0000 this" },
    { reasoning: "Then that", reasoning_details: [{ type: "reasoning.encrypted", data: "c2ln", index: 0 }] },
  ])("returns %j unchanged, to the model that wrote it and to no other", async (fields) => {
    const tool_calls = toolCalls([STOP.name, {}]);
    const { ask, server, clientFor } = serverThatReplies(completion({ tool_calls, ...fields }), says("Done"));
    const messages = [HELLO, (await ask()).message];

    await ask({ messages });
    expect(server.last.messages[2]).toEqual({ role: "assistant", content: null, tool_calls, ...fields });
    await clientFor("second").complete({ ...REQUEST, messages });
    expect(server.last.messages[2]).toEqual({ role: "assistant", content: null, tool_calls });
  });

  it("returns the signature that came on a call", async () => {
    const extra_content = { google: { thought_signature: "c2ln" } };
    const tool_calls = toolCalls([STOP.name, {}]).map((call) => ({ ...call, extra_content }));
    const { ask, server } = serverThatReplies(completion({ tool_calls }), says("Done"));
    await ask({ messages: [HELLO, (await ask()).message] });
    expect(server.last.messages[2]?.tool_calls).toEqual(tool_calls);
  });

  it("sends max_tokens until the server refuses it, and the other name from then on", async () => {
    const words =
      "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
    const { ask, server } = serverThatReplies(
      refuses(400, words, { code: "unsupported_parameter" }),
      says("Hi"),
    );
    await ask();
    await ask();
    expect(server.requests.map((each) => [each.max_tokens, each.max_completion_tokens])).toEqual([
      [500, undefined],
      [undefined, 500],
      [undefined, 500],
    ]);
  });

  it("turns reasoning off for a model that takes tools only without it, and only where it has tools", async () => {
    const words =
      "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.";
    const { ask, server } = serverThatReplies(refuses(400, words), says("Hi"));
    await ask();
    await ask({ tools: undefined });
    await ask();
    expect(server.requests.map((each) => each.reasoning_effort)).toEqual([
      undefined,
      "none",
      undefined,
      "none",
    ]);

    const stubborn = serverThatReplies(refuses(400, words));
    await expect(stubborn.ask()).rejects.toMatchObject({ code: "rejected" });
    expect(stubborn.server.requests).toHaveLength(2);
  });

  it("gives every call one result, and drops a result that has no call", async () => {
    const made = ["a", "b"].map((id) => ({ id, name: STOP.name, arguments: "{}" }));
    const { ask, server } = serverThatReplies(says("Hi"));
    await ask({
      messages: [
        HELLO,
        { role: "tool", callId: "lost", content: "Orphan" },
        { role: "assistant", content: "", calls: made },
        { role: "tool", callId: "b", content: "Stopped" },
        { role: "tool", callId: "b", content: "Twice" },
        HELLO,
      ],
    });
    expect(server.last.messages.filter(({ role }) => role === "tool")).toMatchObject([
      { tool_call_id: "a", content: expect.stringContaining("Interrupted") },
      { tool_call_id: "b", content: "Stopped" },
    ]);
  });

  it("sends one system message, first, and never two user messages in a row", async () => {
    const { ask, server } = serverThatReplies(says("Hi"));
    await ask({ messages: [{ role: "user", content: "Summary" }, HELLO], tools: [] });
    expect(server.last.messages).toEqual([
      { role: "system", content: "Be brief." },
      { role: "user", content: "Summary\n\nHello" },
    ]);
    expect(server.last).not.toHaveProperty("tools");
  });
});

describe("limits", () => {
  it.each([
    refuses(400, "Too big.", { code: "context_length_exceeded" }),
    refuses(400, "Your input exceeds the context window of this model."),
    Response.json(
      { object: "error", message: "This model's maximum context length is 4096 tokens.", code: 400 },
      { status: 400 },
    ),
    refuses(500, "the request exceeds the available context size, try increasing it"),
    refuses(500, "Context size has been exceeded."),
    refuses(400, "the prompt is longer than the context length currently available to the model"),
    refuses(400, "You passed 9000 input tokens. However, the model's context length is only 8192 tokens."),
    refuses(429, "Request too large for this model on tokens per min", { code: "rate_limit_exceeded" }),
    new Response("Request Entity Too Large", { status: 413 }),
  ])("knows an overflow in any wording, and does not repeat it: %#", async (reply) => {
    const { ask, server } = serverThatReplies(reply);
    await expect(ask()).rejects.toMatchObject({ code: "overflow" });
    expect(server.requests).toHaveLength(1);
  });

  it("does not take a rate limit that speaks of tokens for an overflow", async () => {
    const { ask } = serverThatReplies(refuses(400, "Rate limit: input too long for your tokens per minute"));
    await expect(ask()).rejects.toMatchObject({ code: "rate_limited" });
  });

  it("will not use a reply to a prompt that the server cut short", async () => {
    const reply = (prompt_tokens: number) =>
      completion({ tool_calls: toolCalls([STOP.name, {}]) }, { usage: { prompt_tokens } });
    const system = chatter(1, 9_000);
    await expect(serverThatReplies(reply(4_096)).ask({ system })).rejects.toThrow("OLLAMA_CONTEXT_LENGTH");
    expect((await serverThatReplies(reply(7_500)).ask({ system })).message.calls).toHaveLength(1);
  });

  it("does not take stripped reasoning or a better vocabulary for a cut prompt", async () => {
    const reasoning = {
      model: "first",
      ofMessage: JSON.stringify({ reasoning: chatter(1, 8_000) }),
      ofCalls: [],
    };
    const messages: Message[] = [
      HELLO,
      { role: "assistant", content: "Hi", calls: [], reasoning },
      { role: "user", content: "मशीनें कैसी चल रही हैं? ".repeat(300) },
    ];
    const { ask } = serverThatReplies(completion({ content: "Fine" }, { usage: { prompt_tokens: 2_200 } }));
    expect((await ask({ messages })).message.content).toBe("Fine");
  });

  it.each([
    [{ "retry-after-ms": "1500", "retry-after": "9" }, 1_500],
    [{ "retry-after": "90" }, 90_000],
    [{ "retry-after": "Mon, 02 Mar 2026 12:00:20 GMT" }, 20_000],
    [{ "retry-after": "soon" }, 437],
  ])("waits as a 429 with %j asks", async (headers, ms) => {
    const { ask, waitedMs } = serverThatReplies(refuses(429, "Slow down", {}, headers), says("Hi"));
    await ask();
    expect(waitedMs()).toBe(ms);
  });

  it.each([
    ["bare", (body) => body],
    ["in an array", (body) => [body]],
  ])("waits as Gemini's error asks, %s", async (_form, wrap) => {
    const details = [
      { "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [] },
      { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "37.5s" },
    ];
    const error = { code: 429, message: "Quota exceeded.", status: "RESOURCE_EXHAUSTED", details };
    const { ask, waitedMs } = serverThatReplies(Response.json(wrap({ error }), { status: 429 }), says("Hi"));
    await ask();
    expect(waitedMs()).toBe(37_500);
  });

  it("counts thinking that shows only in the total", async () => {
    const counts = { prompt_tokens: 100, completion_tokens: 20, total_tokens: 1_120 };
    const { ask, usage } = serverThatReplies(completion({ content: "Fine" }, { usage: counts }));
    await ask();
    expect(usage).toEqual([{ promptTokens: 100, completionTokens: 1_020 }]);
  });

  it("does not wait past its deadline", async () => {
    const { ask, waitedMs } = serverThatReplies(refuses(429, "Slow down", {}, { "retry-after": "3600" }));
    await expect(ask()).rejects.toMatchObject({ code: "rate_limited" });
    expect(waitedMs()).toBe(0);
  });

  it.each([
    [refuses(429, "You exceeded your quota", { code: "insufficient_quota" }), "no_credit", 1],
    [refuses(401, "Bad key"), "key_refused", 1],
    [refuses(400, "API key not valid. Please pass a valid API key."), "key_refused", 1],
    [refuses(404, "No such model"), "rejected", 1],
    [new Response("<html>Bad gateway</html>", { status: 502 }), "unavailable", 3],
    [() => Promise.reject(new TypeError("fetch failed")), "unavailable", 3],
  ])("has one layer of retries, for failures that may pass: %#", async (reply, code, attempts) => {
    const { ask, server } = serverThatReplies(reply);
    await expect(ask()).rejects.toMatchObject({ code });
    expect(server.requests).toHaveLength(attempts);
  });
});

describe("over a real socket", () => {
  const clientOf = (url: string, apiKey: string | null = null) =>
    createLlmClient({ baseUrl: `${url}/v1`, apiKey, model: "m", fetch, clock: systemClock, random: () => 0 });

  it("sends the key only when there is one, and leaves no listener behind", async () => {
    const body = await says("Hi").text();
    const { url, requests } = await startReceiver((response) => response.end(body));
    const { signal } = new AbortController();
    await clientOf(url, "test-key").complete({ ...REQUEST, signal });
    await clientOf(url).complete({ ...REQUEST, signal });

    expect(requests.map((each) => [each.url.pathname, each.headers.authorization])).toEqual([
      ["/v1/chat/completions", "Bearer test-key"],
      ["/v1/chat/completions", undefined],
    ]);
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });

  it("times out on a reply that starts and never ends", async () => {
    const { url } = await startReceiver((response) => response.write('{"choices":'));
    await expect(clientOf(url).complete({ ...REQUEST, timeoutMs: 200 })).rejects.toMatchObject({
      code: "unavailable",
    });
  });

  it("stops at once when it is aborted, with the caller's reason", async () => {
    const stop = new AbortController();
    const { url } = await startReceiver(() => stop.abort(new Error("Reset")));
    await expect(clientOf(url).complete({ ...REQUEST, signal: stop.signal })).rejects.toThrow("Reset");
  });
});
