import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import { PACKAGE_ROOT } from "@/server/core/package";
import type { SourceVariable } from "@/server/demand/source";
import { defaultsFor } from "@/server/settings/defaults";
import { invalid } from "@/server/settings/parse";
import { SETTINGS, type Settings } from "@/server/settings/schema";

// What `fleetwarden init` and the Go live page ask, and the settings that follow from the answers.

export const QUEUES = {
  bullmq: { title: "BullMQ", variable: "QUEUE_URL", example: "redis://HOST:6379" },
  celery: { title: "Celery on Redis", variable: "QUEUE_URL", example: "redis://HOST:6379/0" },
  rq: { title: "RQ", variable: "QUEUE_URL", example: "redis://HOST:6379" },
  rabbitmq: { title: "RabbitMQ", variable: "QUEUE_URL", example: "http://USER:PASSWORD@HOST:15672" },
  sql: {
    title: "A table in PostgreSQL",
    variable: "QUEUE_URL",
    example: "postgres://USER:PASSWORD@HOST/DATABASE",
  },
  curio: {
    title: "Curio",
    variable: "CURIO_DATABASE_URL",
    example: "postgres://fleetwarden:PASSWORD@HOST:5433/yugabyte",
  },
  prometheus: { title: "A metric in Prometheus", variable: "PROMETHEUS_URL", example: "http://HOST:9090" },
  http: { title: "An HTTP route of your own", variable: "DEMAND_URL", example: "http://HOST:8080/demand" },
} satisfies Record<string, { title: string; variable: SourceVariable; example: string }>;

export type QueueKind = keyof typeof QUEUES;

export const QUEUE_KINDS = Object.keys(QUEUES) as [QueueKind, ...QueueKind[]];

export interface Question {
  label: string;
  help: string;
  /** The answer that is taken if none is given. Null if there must be one. */
  suggested: string | null;
  /** Throws, or gives the settings that the answer sets. */
  read(answer: string): Partial<Settings>;
}

export type QuestionKey =
  | "queue_names"
  | "queue_query"
  | "image"
  | "worker_command"
  | "gpu_memory"
  | "job_minutes"
  | "wait_minutes"
  | "dollars_per_day";

/** The answers, as they were typed. */
export type Answers = Partial<Record<QuestionKey, string>>;

/** The default price limit suits a card with this much memory. It rises in proportion for a larger one. */
const USUAL_GPU_GB = 16;

const CURIO_EXAMPLE_COMMAND = "start-curio";

/** The questions for a kind of queue, in the order in which they are asked. */
export function questionsFor(kind: QueueKind): [QuestionKey, Question][] {
  const isCurio = kind === "curio";
  const defaults = defaultsFor(settingsOfKind(kind));
  const questions: Record<QuestionKey, Question | false> = {
    queue_names: !isCurio &&
      kind !== "sql" &&
      kind !== "prometheus" && {
        label: "Which queues do the machines serve?",
        help: "Put commas between the names. Empty serves all.",
        suggested: "",
        read: (answer) =>
          setting(
            "queue_names",
            answer.split(",").filter((name) => name.trim()),
          ),
      },
    queue_query: (kind === "sql" || kind === "prometheus") && {
      label: "Which query counts the jobs that wait?",
      help: `Such as ${kind === "sql" ? "SELECT count(*) AS pending FROM jobs WHERE state = 'new'" : "sum(jobs_waiting)"}.`,
      suggested: null,
      read: (answer) => setting(kind === "sql" ? "queue_sql" : "prometheus_query", answer),
    },
    image: {
      label: "Which Docker image holds your worker?",
      help: "Give a version, such as acme/worker:1.2.",
      suggested: null,
      read: (answer) => setting("worker_image", answer),
    },
    worker_command: {
      label: "Which command runs the worker?",
      help: "It must stay in the foreground.",
      suggested: isCurio ? CURIO_EXAMPLE_COMMAND : null,
      read: (answer) =>
        isCurio && answer === CURIO_EXAMPLE_COMMAND ? curioExample() : setting("worker_command", answer),
    },
    gpu_memory: {
      label: "How much GPU memory is needed?",
      help: "In gigabytes.",
      suggested: String(USUAL_GPU_GB),
      read: (answer) => ({
        offer_filter: filterFor(defaults.offer_filter, amount(answer, /\s*GB$/i, 1_000)),
      }),
    },
    job_minutes: {
      label: "How long does a job take?",
      help: "In minutes. A guess will do, because it is measured later.",
      suggested: String(isCurio ? 6 : 60 / defaults.jobs_per_hour),
      read: (answer) => ({ jobs_per_hour: Number((60 / minutes(answer)).toPrecision(3)) }),
    },
    wait_minutes: {
      label: "How long may a job wait?",
      help: `In minutes. A new machine takes about ${defaults.startup_minutes} to start.`,
      suggested: String(defaults.wait_target_minutes),
      read: (answer) => ({ wait_target_minutes: minutes(answer) }),
    },
    dollars_per_day: {
      label: "What is the most to spend in a day?",
      help: "In dollars. The fleet drains before it passes this.",
      suggested: null,
      read: (answer) => ({ max_dollars_per_day: amount(answer, /^\$/, 1_000_000) }),
    },
  };
  return Object.entries(questions).filter((entry): entry is [QuestionKey, Question] => entry[1] !== false);
}

export function settingsOfKind(kind: QueueKind): Partial<Settings> {
  const { data: queue_kind } = SETTINGS.queue_kind.schema.safeParse(kind);
  return { workload: kind === "curio" ? "curio" : "generic", ...(queue_kind && { queue_kind }) };
}

/** The settings that one answer sets. Throws a sentence that says what is wrong with it. */
export function readAnswer(question: Question, typed = ""): Partial<Settings> {
  const answer = typed.trim() || question.suggested;
  if (answer === null) throw new Error("This needs an answer.");
  return question.read(answer);
}

/** Throws if any answer is wrong, and names each by its key. */
export function settingsFrom(kind: QueueKind, answers: Answers): Partial<Settings> {
  const settings = settingsOfKind(kind);
  const faults: string[] = [];
  for (const [key, question] of questionsFor(kind)) {
    try {
      Object.assign(settings, readAnswer(question, answers[key]));
    } catch (error) {
      faults.push(`${key}: ${(error as Error).message}`);
    }
  }
  if (faults.length > 0) throw invalid(faults.join("; "));
  return settings;
}

function setting(key: keyof Settings, value: unknown): Partial<Settings> {
  const result = (SETTINGS[key].schema as z.ZodType).safeParse(value);
  if (!result.success) throw new Error(`That cannot be used: ${result.error.issues[0]?.message}.`);
  return { [key]: result.data };
}

/** The example's command needs the example's other settings. */
function curioExample(): Partial<Settings> {
  return JSON.parse(readFileSync(join(PACKAGE_ROOT, "examples/curio/settings.json"), "utf8"));
}

function minutes(answer: string): number {
  return amount(answer, /\s*m(?:in(?:ute)?s?)?$/i, 100_000);
}

/** A number, which may be typed with its unit. A comma is refused, since 1,500 has two meanings. */
function amount(answer: string, unit: RegExp, most: number): number {
  const digits = answer.replace(unit, "");
  const value = /^\d*\.?\d+$/.test(digits) ? Number(digits) : 0;
  if (value > 0 && value <= most) return value;
  throw new Error(`Give a number above 0 and at most ${most}, such as 20 or 0.5.`);
}

function filterFor(usual: string, gpuGb: number): string {
  const scale = Math.max(1, gpuGb / USUAL_GPU_GB);
  return usual
    .replace(/gpu_ram\S+/, `gpu_ram>=${gpuGb}`)
    .replace(/(?<=dph<=)\S+/, (limit) => String(Number((Number(limit) * scale).toFixed(2))));
}
