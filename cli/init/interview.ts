import { dollars } from "@/server/core/format";
import { truncate } from "@/server/core/text";
import { SOURCES } from "@/server/demand/source";
import type { Offer } from "@/server/providers/types";
import { withDefaults } from "@/server/settings/defaults";
import type { Settings } from "@/server/settings/schema";
import { judgeBudget, judgeWait, lookAtMarket } from "@/server/setup/interview/market";
import {
  type Answers,
  QUEUES,
  type QuestionKey,
  type QueueKind,
  questionsFor,
  readAnswer,
  settingsOfKind,
} from "@/server/setup/interview/questions";
import type { Check, Result } from "@/server/setup/readiness/check";
import { demand } from "@/server/setup/readiness/checks/demand";
import { image } from "@/server/setup/readiness/checks/image";
import { vast } from "@/server/setup/readiness/checks/vast";
import { parseEnvironment, readSource } from "../environment/read";
import type { Environment } from "../environment/variables";
import { formatTable } from "../output";
import { secrets } from "../secrets";
import type { Dialogue } from "./dialogue";
import type { Tester } from "./tester";

export type Given = Answers & { address?: string };

function flagOf(key: string): string {
  return `--${key.replaceAll("_", "-")}`;
}

/** Asks the questions in order, and tests each answer before the next. Without a tester nothing outside is called. */
export class Interview {
  readonly settings: Partial<Settings>;
  /** For `.env`. There can be only one demand source, so the others are unset. */
  readonly variables: Record<string, string | undefined>;
  private readonly source = readSource();
  private cheapest?: Offer;

  constructor(
    private readonly kind: QueueKind,
    private readonly given: Given,
    private readonly dialogue: Dialogue,
    private readonly tester: Tester | null,
  ) {
    this.settings = settingsOfKind(kind);
    const rivals = Object.keys(SOURCES).filter((name) => name !== "QUEUE_URL");
    this.variables = Object.fromEntries(rivals.map((name) => [name, undefined]));
  }

  async run(): Promise<void> {
    const asked = new Map(questionsFor(this.kind));
    const stray = (["queue_names", "queue_query"] as const).find((key) => this.given[key] && !asked.has(key));
    if (stray) throw new Error(`${flagOf(stray)} does not apply to a queue of the kind ${this.kind}.`);
    await this.step([() => this.address(), "queue_names", "queue_query"], () => this.check(demand));
    await this.step(["image", "worker_command"], () => this.check(image));
    await this.step([() => this.key()], async () => (this.variables.VAST_API_KEY ? this.check(vast) : null));
    await this.step(["gpu_memory"], () => this.offers());
    await this.step(["job_minutes", "wait_minutes"], async () => judgeWait(withDefaults(this.settings)));
    await this.step(["dollars_per_day"], async () =>
      this.cheapest ? judgeBudget(withDefaults(this.settings), this.cheapest) : null,
    );
  }

  private async step(
    asks: (QuestionKey | (() => Promise<void>))[],
    test: () => Promise<Result | null>,
  ): Promise<void> {
    for (;;) {
      for (const ask of asks) await (typeof ask === "string" ? this.question(ask) : ask());
      const result = await test();
      if (!result || (await this.dialogue.accept(result))) return;
    }
  }

  private async question(key: QuestionKey): Promise<void> {
    const question = new Map(questionsFor(this.kind)).get(key);
    if (!question) return;
    const read = (answer: string): Partial<Settings> => readAnswer(question, answer);
    Object.assign(
      this.settings,
      await this.dialogue.ask({ ...question, source: flagOf(key), read }, take(this.given, key)),
    );
  }

  private async address(): Promise<void> {
    const { variable, example } = QUEUES[this.kind];
    const known = take(this.source, variable) || undefined;
    const given = take(this.given, "address") ?? known;
    this.variables[variable] = await this.dialogue.ask(
      {
        source: given && given === known ? variable : "--queue-url",
        label: "What is its address?",
        help: `Such as ${example}.`,
        read: (answer) => this.environment({ [variable]: answer })[variable] ?? required(),
      },
      given,
    );
  }

  private async key(): Promise<void> {
    this.variables.VAST_API_KEY = await this.dialogue.ask(
      {
        source: "VAST_API_KEY",
        label: "What is your vast.ai key?",
        help: "A rehearsal needs none, so you may leave it empty.",
        isSecret: true,
        read: (answer) => this.environment({ VAST_API_KEY: answer }).VAST_API_KEY,
      },
      take(this.source, "VAST_API_KEY") || undefined,
    );
  }

  private environment(more = {}): Environment {
    return parseEnvironment({ ...this.source, ...this.variables, ...more }, secrets);
  }

  private async check({ run }: Check): Promise<Result | null> {
    if (!this.tester) return null;
    const ctx = await this.tester.contextFor(this.environment());
    return run({ ctx, settings: withDefaults(this.settings), workerListener: null });
  }

  private async offers(): Promise<Result | null> {
    if (!this.tester) return null;
    if (!this.variables.VAST_API_KEY)
      return { status: "skip", message: "No offers are shown.", fix: "Searching needs a vast.ai key." };
    const ctx = await this.tester.contextFor(this.environment());
    const { result, offers } = await lookAtMarket(ctx, withDefaults(this.settings));
    [this.cheapest] = offers;
    const table = formatTable(offers, {
      GPU: ({ gpuName }) => truncate(gpuName, 30),
      "AN HOUR": ({ dollarsPerHour }) => dollars(dollarsPerHour),
      LOCATION: ({ location }) => location && truncate(location, 30),
    });
    return this.cheapest ? { ...result, message: `${result.message}\n${table}` } : result;
  }
}

/** An answer from a flag or a variable is used once, so that it is asked for if its test fails. */
function take<Key extends string>(answers: Partial<Record<Key, string>>, key: Key): string | undefined {
  const answer = answers[key];
  delete answers[key];
  return answer;
}

function required(): never {
  throw new Error("This needs an answer.");
}
