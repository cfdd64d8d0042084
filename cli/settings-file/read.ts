import { readFileSync, statSync } from "node:fs";
import {
  type Document,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
} from "yaml";
import { decodeFile } from "@/server/core/encoding";
import { describeError } from "@/server/core/errors";
import {
  type Content,
  describeFault,
  type Fault,
  MAX_FAULTS_SHOWN,
  parseContent,
} from "@/server/settings/file/content";
import { resolveScalar } from "./scalars";

const MAX_FILE_BYTES = 1_000_000;

/** Common causes of a line that cannot be parsed, which the library's own words would not reveal. */
const SLIPS: [RegExp, string][] = [
  [/^---/, "A second document begins here"],
  [/^```/, "Remove Markdown's ``` from around the settings"],
  [/^\s*\/[/*]/, "A comment must begin with #"],
  [/\u00a0/, "It has a no-break space. Type an ordinary one"],
  [/[[{,](?:\s*\w+:)?\s*\$\{/, "Between brackets or braces, put the variable in quotes"],
];

export interface SettingsFile {
  content: Content;
  /** The environment's variables that were filled in. */
  filled: string[];
  /** An error for a fault that was found later, with its line. */
  refusal(fault: Fault): Error;
}

/** Reads a YAML or JSON file of settings, and fills in each variable that it names. */
export function readSettingsFile(path: string, variables: Record<string, string | undefined>): SettingsFile {
  const lines = new LineCounter();
  const refuse = (...causes: string[]): Error =>
    new Error(`Cannot use ${path}:${causes.length > 1 ? "\n  " : " "}${causes.join("\n  ")}`);
  try {
    const document = parse(path, lines);
    const place = (fault: Fault): string =>
      `line ${lines.linePos(offsetOf(document.contents, fault.path)).line}, ${describeFault(fault)}`;
    const filled = new Set<string>();
    const unresolved = resolveScalars(document, variables, filled);
    const { content, faults } =
      unresolved.length > 0 ? { content: {}, faults: unresolved } : parseContent(document.toJS());
    if (faults.length === 0)
      return { content, filled: [...filled], refusal: (fault) => refuse(place(fault)) };
    throw new AggregateError(faults.slice(0, MAX_FAULTS_SHOWN).map(place));
  } catch (error) {
    throw error instanceof AggregateError ? refuse(...error.errors) : refuse(describeError(error));
  }
}

function parse(path: string, lineCounter: LineCounter): Document {
  if (statSync(path).size > MAX_FILE_BYTES) throw new Error(`it is larger than ${MAX_FILE_BYTES / 1e6} MB`);
  const text = decodeFile(readFileSync(path)).replace(/\r\n?/g, "\n");
  // The library's check for repeated keys takes quadratic time, so `resolveScalars` makes it.
  const options = {
    lineCounter,
    merge: true,
    prettyErrors: false,
    uniqueKeys: false,
    logLevel: "error",
  } as const;
  const document = parseDocument(text, options);
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const { line } = lineCounter.linePos(error.pos[0]);
    const typed = text.split("\n")[line - 1] ?? "";
    const slip = SLIPS.find(([pattern]) => pattern.test(typed))?.[1];
    // After a colon the library quotes the file, which may hold a secret.
    throw new Error(`line ${line}: ${slip ?? error.message.split(/: |\n/)[0]}`);
  }
  if (isMap(document.contents)) return document;
  throw new Error("it must hold settings as its top-level keys, such as `queue_kind: bullmq`");
}

function resolveScalars(
  document: Document,
  variables: Record<string, string | undefined>,
  filled: Set<string>,
): Fault[] {
  const faults: Fault[] = [];
  const keysTo = (ancestors: readonly unknown[]): string[] =>
    ancestors.filter(isPair).map(({ key }) => String(key));
  const anchors = new Set<string | undefined>();
  visit(document, { Value: (_, { anchor }) => void anchors.add(anchor) });
  visit(document, {
    Map(_, { items }, ancestors) {
      const seen = new Set<string>();
      for (const key of items.map((pair) => String(pair.key))) {
        if (seen.has(key)) faults.push({ path: [...keysTo(ancestors), key], message: "it is given twice" });
        seen.add(key);
      }
    },
    Alias(_, { source }, ancestors) {
      const message = "a value that begins with * needs quotes, unless it names an anchor";
      if (!anchors.has(source)) faults.push({ path: keysTo(ancestors), message });
    },
    Scalar(role, scalar, ancestors) {
      if (role === "key") return;
      const path = keysTo(ancestors);
      try {
        scalar.value = resolveScalar(scalar, path, variables, filled);
      } catch (error) {
        faults.push({ path, message: describeError(error) });
      }
    },
  });
  return faults;
}

/** Where the last of these keys stands in the text, or the last one that the file has. */
function offsetOf(node: unknown, [key, ...rest]: string[], offset = 0): number {
  const pair = isMap(node) ? node.items.findLast((item) => String(item.key) === key) : undefined;
  if (isScalar(pair?.key)) return offsetOf(pair.value, rest, pair.key.range?.[0]);
  const item = isSeq(node) ? node.items[Number(key)] : undefined;
  return isNode(item) ? offsetOf(item, rest, item.range?.[0]) : offset;
}
