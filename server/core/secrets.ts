import { ELLIPSIS, plainText, truncate } from "./text";

export const REDACTED = "[redacted]";

/** Shorter values, such as `1` or `info`, would blank out ordinary words. */
export const MIN_SECRET_LENGTH = 8;

/** Patterns that find unknown secrets by the text around them. The first group is not redacted. */
const SECRET_SHAPES: readonly RegExp[] = [
  /()-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|$)/g,
  /(\bBearer |\bAuthorization: Basic )[\w.~+/=-]{8,}/gi,
  /( --[\w-]{0,30}(?:secret|token|password|api-key) {1,3}["']?)[^\s"'\\-][^\s"'\\]{3,}/gi,
  /()\beyJ[\w-]{8,400}\.eyJ[\w-]{8,}\.[\w-]{8,}/g,
  /(:\/\/[^\s:/@]{0,200}:)[^\s@/]{1,500}(?=@)/g,
  /((?:secret|token|password|passwd|api_?key|access_?key|signing_?key|\bPAVAIL)\\?["']?[ \t]{0,3}[=:][ \t]{0,3}\\?["']?)[^\s"'\\,&}[]{4,}/gi,
  /()\bfw[wt]_[\w.-]{16,}/g,
];

/** The parts of a text that look like secrets. A shell's `$NAME` only refers to one. */
export function secretsIn(text: string): string[] {
  const matches = SECRET_SHAPES.flatMap((shape) => [...text.matchAll(shape)]);
  return matches
    .map(([whole, kept = ""]) => whole.slice(kept.length))
    .filter((part) => !part.startsWith("$"));
}

/** The secrets that come from the settings, and so can change while the process runs. */
export interface ChangingSecrets {
  /** A short value is hidden only where it follows its name. */
  variables: [name: string, value: string][];
  hidden: string[];
  /** Values that the operator says are no secret. */
  shown: string[];
}

/** Every secret that this process knows, so that text can be cleaned before it is stored, logged or shown. */
export class Secrets {
  private readonly fixed = new Set<string>();
  /** Includes former values from the settings, since running machines still have them. */
  private readonly changing = new Set<string>();
  private followed = "";
  private shown: string[] = [];
  private assignments: RegExp[] = [];
  private values: string[] = [];

  add(...values: (string | null | undefined)[]): void {
    const known = this.fixed.size;
    for (const value of values) if (value) this.fixed.add(value);
    if (this.fixed.size > known) this.spell();
  }

  /** Takes in the settings' current secrets. A former secret that is now in `shown` is no longer hidden. */
  follow(now: ChangingSecrets): void {
    const followed = JSON.stringify(now);
    if (followed === this.followed) return;
    this.followed = followed;
    this.shown = now.shown;
    for (const value of now.shown) this.changing.delete(value);
    for (const value of [...now.variables.map(([, value]) => value), ...now.hidden]) this.changing.add(value);
    this.assignments = now.variables
      .filter(([, value]) => value !== "" && value.length < MIN_SECRET_LENGTH)
      .map(([name, value]) => assignment(name, value));
    this.spell();
  }

  /** Takes in secrets that the settings once held, which a restart would otherwise forget. */
  addFormer(values: readonly string[]): void {
    const known = this.changing.size;
    for (const value of values) if (!this.shown.includes(value)) this.changing.add(value);
    if (this.changing.size > known) this.spell();
  }

  redact(text: string): string {
    const withoutKnown = this.values.reduce((rest, value) => rest.replaceAll(value, REDACTED), text);
    const withoutCut = withoutKnown
      .split(ELLIPSIS)
      .map((piece, index, { length }) => (index < length - 1 ? this.redactEnd(piece) : piece))
      .join(ELLIPSIS);
    const unnamed = this.assignments.reduce(
      (rest, shape) => rest.replace(shape, `$1${REDACTED}`),
      withoutCut,
    );
    const hide = (whole: string, kept: string): string =>
      this.shown.includes(whole.slice(kept.length)) ? whole : kept + REDACTED;
    return SECRET_SHAPES.reduce((rest, shape) => rest.replace(shape, hide), unnamed);
  }

  /** Makes outside text safe to store or show. Escapes are removed first, since one could split a secret. */
  clean(text: string, maxCharacters = Number.POSITIVE_INFINITY): string {
    return truncate(this.redact(plainText(text)), maxCharacters);
  }

  private spell(): void {
    const spellings = [...this.fixed, ...this.changing]
      .filter((value) => value.length >= MIN_SECRET_LENGTH)
      .flatMap((value) => [
        value,
        encodeURIComponent(value.toWellFormed()),
        JSON.stringify(value).slice(1, -1),
      ]);
    // Longest first, so that a secret that contains another is redacted whole.
    this.values = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  }

  /** Redacts the start of a secret at the end of a text that was cut short before it got here. */
  private redactEnd(text: string): string {
    const longest = this.values[0]?.length ?? 0;
    for (let at = Math.max(0, text.length - longest); at <= text.length - MIN_SECRET_LENGTH; at++) {
      const end = text.slice(at);
      if (this.values.some((value) => value.startsWith(end))) return text.slice(0, at) + REDACTED;
    }
    return text;
  }
}

/** Matches `NAME=value` and `"NAME": "value"`. The first group is kept. */
function assignment(name: string, value: string): RegExp {
  const literal = (text: string): string => text.replace(/\W/g, "\\$&");
  const between = String.raw`\\?["']?[ \t]{0,3}[=:][ \t]{0,3}\\?["']?`;
  return new RegExp(`((?<!\\w)${literal(name)}${between})${literal(value)}(?!\\w)`, "g");
}
