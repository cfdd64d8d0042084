import * as prompts from "@clack/prompts";
import { describeError } from "@/server/core/errors";
import type { Result } from "@/server/setup/readiness/check";
import { secrets } from "../secrets";

export interface Ask<T> {
  /** The flag or variable that answers it in a script. */
  source: string;
  label: string;
  help: string;
  suggested?: string | null;
  /** What is typed is not shown. */
  isSecret?: boolean;
  /** Throws a sentence that says what is wrong with an answer. */
  read(answer: string): T;
}

/** Asks on the terminal. In a script it asks nothing, and throws where it would have had to. */
export class Dialogue {
  constructor(readonly isInteractive: boolean) {}

  /** Takes the answer that was given, if there is one, and otherwise asks. */
  async ask<T>({ source, label, help, suggested, isSecret, read }: Ask<T>, given?: string): Promise<T> {
    if (given !== undefined || !this.isInteractive) {
      const fault = faultIn(read, given ?? "");
      if (fault) throw new Error(`${source}: ${given ? "" : `${label} `}${fault}`);
      return read(given ?? "");
    }
    const question = { message: `${label} ${help}`, validate: (answer = "") => faultIn(read, answer) };
    const asked = isSecret
      ? prompts.password(question)
      : prompts.text({ ...question, placeholder: suggested ?? "", defaultValue: suggested ?? "" });
    return read(answered<string>(await asked));
  }

  async choose<Name extends string>(message: string, titles: [Name, string][]): Promise<Name> {
    const options = titles.map(([value, label]) => ({ value: value as string, label }));
    return answered<string>(await prompts.select({ message, options })) as Name;
  }

  /** In a script the answer is no. */
  async confirm(message: string, initialValue = false): Promise<boolean> {
    return this.isInteractive && answered<boolean>(await prompts.confirm({ message, initialValue }));
  }

  /** Shows a test's result. Returns false if it failed and the operator wants to answer again. */
  async accept({ status, message, fix }: Result): Promise<boolean> {
    const text = secrets.clean([message, fix].filter(Boolean).join("\n"), 3_000);
    if (status === "fail" && !this.isInteractive)
      throw new Error(`${text}\nNothing was written. To write the files anyway, add --skip-tests.`);
    const show = {
      pass: prompts.log.success,
      warn: prompts.log.warn,
      fail: prompts.log.error,
      skip: prompts.log.info,
    };
    show[status](text);
    return (
      status !== "fail" || !(await this.confirm("Answer again? With No, the answer is kept as it is.", true))
    );
  }

  /** Prints text with no frame, so that it can be copied. */
  show(title: string, text: string): void {
    prompts.log.info(title);
    console.log(`\n${text}\n`);
  }
}

function faultIn(read: (answer: string) => unknown, answer: string): string | undefined {
  try {
    read(answer);
    return undefined;
  } catch (error) {
    return describeError(error);
  }
}

function answered<T>(answer: T | symbol): T {
  if (typeof answer === "symbol") throw new Error("You stopped it.");
  return answer;
}
