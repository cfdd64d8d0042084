import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { countTokens } from "gpt-tokenizer/encoding/cl100k_base";

export interface WireMessage {
  role: string;
  content: string | null;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
  [field: string]: unknown;
}

export interface WireRequest {
  messages: WireMessage[];
  tools?: { function: { name: string } }[];
  [field: string]: unknown;
}

export type Call = [name: string, input: unknown, id?: string];

export function verdict(action = false, stateChanged = false) {
  return `<verdict>{"action": ${action}, "state_changed": ${stateChanged}}</verdict>`;
}

export function completion(
  message: object,
  { finish_reason = "stop", ...rest }: Record<string, unknown> = {},
) {
  return Response.json({ choices: [{ message: { role: "assistant", ...message }, finish_reason }], ...rest });
}

export function says(content: string) {
  return completion({ content });
}

/** Ids start again in every reply, as some servers' do. Arguments given as text are sent as they are. */
export function toolCalls(...list: Call[]) {
  return list.map(([name, input, id], index) => ({
    id: id ?? `call_${index}`,
    type: "function",
    function: { name, arguments: typeof input === "string" ? input : JSON.stringify(input) },
  }));
}

export function calls(...list: Call[]) {
  return completion({ content: null, tool_calls: toolCalls(...list) }, { finish_reason: "tool_calls" });
}

export function refuses(status: number, message: string, fields: object = {}, headers: HeadersInit = {}) {
  return Response.json({ error: { message, ...fields } }, { status, headers });
}

export type Reply = Response | ((request: WireRequest) => Response | Promise<Response>);

/** A model server that records its requests, and refuses those that a strict real one would. */
export class MockModel {
  readonly requests: WireRequest[] = [];
  /** Why each malformed request was refused. */
  readonly faults: string[] = [];
  private readonly queue: Reply[] = [];

  /** `otherwise` answers whenever no reply is queued. */
  constructor(public otherwise: Reply = () => says(`All is well. ${verdict()}`)) {}

  willReply(...replies: Reply[]) {
    this.queue.push(...replies);
  }

  get last() {
    return this.requests.at(-1) as WireRequest;
  }

  readonly handle = async (request: Request) => {
    const body: WireRequest = await request.json();
    this.requests.push(body);
    const fault = faultIn(body);
    if (fault) {
      this.faults.push(fault);
      return refuses(400, fault);
    }
    const reply = this.queue.shift() ?? this.otherwise;
    return reply instanceof Response ? reply.clone() : reply(body);
  };
}

/** Serves the model on a loopback port. `env` points a product at it. */
export async function serveModel(model: MockModel) {
  const server = createServer(getRequestListener(model.handle, { overrideGlobalObjects: false }));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    env: { OPENAI_BASE_URL: url, OPENAI_MODEL: "mock" },
    close: () => server.close().closeAllConnections(),
  };
}

/** A reply that waits until the test gives it. */
export function heldReply() {
  let give: (response: Response) => void = () => {};
  const given = new Promise<Response>((resolve) => {
    give = resolve;
  });
  const held = {
    asked: false,
    give: (response: Response) => give(response),
    reply: () => {
      held.asked = true;
      return given;
    },
  };
  return held;
}

function faultIn({ messages, tools }: WireRequest): string | null {
  if (JSON.stringify(tools ?? []).includes('"anyOf"')) return "a parameter has no plain type";
  if (JSON.stringify(tools ?? []).includes('"properties":{}')) return "a tool has no properties";
  if (messages.some(({ role }, index) => role === "user" && messages[index - 1]?.role === "tool"))
    return "a user message follows a result";
  if (messages.findLastIndex(({ role }) => role === "system") !== 0)
    return "one system message must come first";
  if (messages[1]?.role !== "user") return "a user message must follow the system message";
  const seen = new Set<string>();
  let unanswered: string[] = [];
  for (const { role, content, tool_calls: made = [], tool_call_id: answered } of messages) {
    if (role === "tool" && unanswered.shift() !== answered) return `result ${answered} has no call`;
    if (role === "tool") continue;
    if (unanswered.length > 0) break;
    if (!content && made.length === 0) return `an empty ${role} message`;
    for (const call of made) {
      if (!call.id || seen.has(call.id)) return `call id "${call.id}" is blank or repeated`;
      if (!/^\{.*\}$/s.test(call.function.arguments)) return `call ${call.id} has broken arguments`;
      seen.add(call.id);
    }
    unanswered = made.map(({ id }) => id);
  }
  return unanswered.length > 0 ? `call ${unanswered[0]} has no result` : null;
}

/** The request's size, taken from the whole body in one piece and not by the product's own sums. */
export function requestTokens(request: WireRequest) {
  return countTokens(JSON.stringify(request), { disallowedSpecial: new Set() });
}

/** The message that opened the request's own run. */
export function openingOf({ messages }: WireRequest) {
  const text = messages.findLast(
    ({ role, content }) => role === "user" && content?.includes("Observation: "),
  )?.content;
  return text?.split(/^(?=Run \d+ at )/m).at(-1) ?? "";
}

/** The results of the model's latest calls; none at the start of a run. */
export function latestResults({ messages }: WireRequest) {
  return messages
    .slice(messages.findLastIndex(({ role }) => role !== "tool") + 1)
    .map(({ content }) => content ?? "");
}

/** Wordy text that tokenises like prose, and differs with `seed`. */
export function chatter(seed: number, words: number) {
  const vocabulary =
    "the fleet queue worker looks steady although several proofs waited longer than 42 minutes".split(" ");
  return Array.from(
    { length: words },
    (_, index) => vocabulary[(seed + index * index + (index >> 2)) % vocabulary.length],
  ).join(" ");
}
