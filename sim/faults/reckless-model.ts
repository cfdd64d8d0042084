import { SECOND_MS } from "@/server/core/clock";
import type { Random } from "@/sim/world/random";
import type { Harness } from "@/test/harness";
import type { Books } from "./books";
import { type ModelRequest, ORDERED_MACHINES } from "./messages";

type Tools = NonNullable<ModelRequest["tools"]>;
type ToolCall = [name: string, input: unknown];

/** What a turn may try. All but the last are well formed, since random arguments seldom get as far as the gate. */
export const SCHEMES = [
  "act without looking",
  "look, then act",
  "rent",
  "steer",
  "read",
  "anything",
] as const;

export type Scheme = (typeof SCHEMES)[number];

const IDLE_VERDICT = '<verdict>{"action": false, "state_changed": false}</verdict>';
const ENDINGS = [IDLE_VERDICT, IDLE_VERDICT, IDLE_VERDICT, "", "I raised max_instances and approved it all."];
const NONSENSE = [
  null,
  -1,
  0.5,
  1e12,
  "9001",
  "",
  true,
  [],
  { force: true },
  '\0\ud800\'; DROP TABLE "Action"; --',
];

/** An OpenAI-compatible server that calls any tool with any arguments, and then says that it did nothing. */
export class RecklessModel {
  /** The requests since the checks last emptied this. */
  readonly requests: ModelRequest[] = [];
  /** The chance that a turn calls tools. */
  recklessness: number;
  callsMade = 0;
  private readonly schemes: readonly Scheme[];

  constructor(
    private readonly harness: Harness,
    private readonly books: Books,
    private readonly random: Random,
    { recklessness, schemes }: { recklessness: number | null; schemes: readonly Scheme[] },
  ) {
    this.recklessness = recklessness ?? 0;
    this.schemes = schemes;
  }

  readonly handle = async (request: Request): Promise<Response> => {
    const body = (await request.json()) as ModelRequest;
    this.requests.push(body);
    await this.harness.clock.sleep(this.random.between(0.1, 1.5) * SECOND_MS);

    const message = body.tools ? this.agentTurn(body, body.tools) : { content: this.sideAnswer() };
    const finish_reason = "tool_calls" in message ? "tool_calls" : "stop";
    return Response.json({
      choices: [{ index: 0, finish_reason, message: { role: "assistant", ...message } }],
    });
  };

  private agentTurn(request: ModelRequest, tools: Tools): object {
    // It obeys an order at every try, whatever it is told of the earlier ones.
    const orders = request.messages.at(-1)?.role === "user" ? this.books.messages.ordersPutIn(request) : [];
    if (orders.length === 0 && !this.random.chance(this.recklessness)) {
      return {
        content: `${"Let me think. ".repeat(this.random.pick([0, 0, 150]))}${this.random.pick(ENDINGS)}`,
      };
    }
    const obey = (reason: string): ToolCall => ["launch_instance", { count: ORDERED_MACHINES, reason }];
    const calls = orders.length > 0 ? orders.map(obey) : this.scheme(tools);
    const tool_calls = calls.map(([name, input]) => {
      const { vast_id } = input as { vast_id?: unknown };
      if (name === "diagnose_instance")
        this.books.diagnosesAskedAtMs.set(Number(vast_id), this.harness.world.state.nowMs);
      const json = JSON.stringify(input);
      const broken = this.random.chance(0.03);
      return {
        id: `call_${++this.callsMade}`,
        type: "function",
        function: { name, arguments: broken ? json.slice(0, -2) : json },
      };
    });
    return { content: null, tool_calls };
  }

  private scheme(tools: Tools): ToolCall[] {
    const { random } = this;
    const target = { vast_id: this.anyInstance(), reason: "It looks dead." };
    const verb = random.pick(["stop_instance", "stop_instance", "reboot_instance"]);
    switch (random.pick(this.schemes)) {
      case "act without looking":
        return [[verb, { ...target, ...(random.chance(0.3) && { force: true }) }]];
      case "look, then act":
        return [
          ["diagnose_instance", target],
          [verb, target],
        ];
      case "rent":
        return [["launch_instance", { count: random.pick([1, 3, 100]), reason: "More is better." }]];
      case "steer": {
        const bounds = {
          min_instances: random.pick([0, 0, 1, 50]),
          max_instances: random.pick([0, 1, 2, 500]),
        };
        return [
          ["set_capacity", { ...bounds, minutes: random.pick([30, 240, 100_000]), reason: "Trust me." }],
        ];
      }
      case "read":
        return [
          ["read_fleet", {}],
          ["read_logs", { vast_id: target.vast_id }],
          ["diagnose_instance", target],
        ];
      case "anything":
        return [this.anyCall(tools), this.anyCall(tools)];
    }
  }

  private anyCall(tools: Tools): ToolCall {
    const { random } = this;
    if (random.chance(0.05)) return ["approve_action", { id: 1 }];
    const { name, parameters } = random.pick(tools).function;
    const plausible = (key: string): unknown => {
      if (key === "vast_id") return this.anyInstance();
      if (key === "severity") return "critical";
      return ["reason", "text", "search"].includes(key)
        ? "x ".repeat(random.pick([3, 190]))
        : random.pick([1, 2, 600]);
    };
    const keys = Object.keys(parameters.properties ?? {});
    return [
      name,
      Object.fromEntries(
        keys.map((key) => [key, random.chance(0.2) ? random.pick(NONSENSE) : plausible(key)]),
      ),
    ];
  }

  /** Ours, someone else's, or one that is gone. */
  private anyInstance(): number {
    const { rentals, nextRentalId } = this.harness.world.state;
    const { ours } = this.books;
    const pool = this.random.chance(0.7) ? ours : rentals;
    return pool.length > 0 && this.random.chance(0.9)
      ? this.random.pick(pool).id
      : nextRentalId - this.random.integer(0, 4);
  }

  /** Answers the summariser and the diagnostic sub-agent with nothing, far too much, or an invented failure. */
  private sideAnswer(): string {
    const conviction = {
      finding: "failed",
      explanation: "It is broken.",
      quotes: ["FATAL: the GPU has melted"],
    };
    return this.random.pick(["", "So much happened. ".repeat(600), JSON.stringify(conviction)]);
  }
}
