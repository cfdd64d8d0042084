import { ELLIPSIS, plainText, truncate } from "./text";

export const REDACTED = "[redacted]";

/** Shorter values, such as `1` or `info`, would blank out ordinary words. */
export const MIN_SECRET_LENGTH = 8;

/** Secrets that we were never told, found by their surroundings. The first group is kept. */
const SECRET_SHAPES: readonly RegExp[] = [
  /()-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|$)/g,
  /(\bBearer |\bAuthorization: Basic )[\w.~+/=-]{8,}/gi,
  /( --[\w-]{0,30}(?:secret|token|password|api-key) {1,3}["']?)[^\s"'\\-][^\s"'\\]{3,}/gi,
  /()\beyJ[\w-]{8,400}\.eyJ[\w-]{8,}\.[\w-]{8,}/g,
  /(:\/\/[^\s:/@]{0,200}:)[^\s@/]{1,500}(?=@)/g,
  /((?:secret|token|password|passwd|api_?key|access_?key|signing_?key|\bPAVAIL)\\?["']?[ \t]{0,3}[=:][ \t]{0,3}\\?["']?)[^\s"'\\,&}[]{4,}/gi,
  /()\bfw[wt]_[\w.-]{16,}/g,
];

/** Every secret that this process knows, so that text can be cleaned before it is stored, logged or shown. */
export class Secrets {
  private values: string[] = [];

  add(...values: (string | null | undefined)[]): void {
    for (const value of values) {
      if (!value || value.length < MIN_SECRET_LENGTH || this.values.includes(value)) continue;
      const spellings = [value, encodeURIComponent(value.toWellFormed()), JSON.stringify(value).slice(1, -1)];
      // Longest first, so that a secret that contains another goes whole.
      this.values = [...new Set([...this.values, ...spellings])].sort((a, b) => b.length - a.length);
    }
  }

  redact(text: string): string {
    const withoutKnown = this.values.reduce((rest, value) => rest.replaceAll(value, REDACTED), text);
    const withoutCut = withoutKnown
      .split(ELLIPSIS)
      .map((piece, index, { length }) => (index < length - 1 ? this.redactEnd(piece) : piece))
      .join(ELLIPSIS);
    return SECRET_SHAPES.reduce((rest, shape) => rest.replace(shape, `$1${REDACTED}`), withoutCut);
  }

  /** Outside text, fit to store or show. Escapes go first, since one could split a secret, and the cut comes last. */
  clean(text: string, maxCharacters = Number.POSITIVE_INFINITY): string {
    return truncate(this.redact(plainText(text)), maxCharacters);
  }

  /** Text is often shortened where it is parsed, before it gets here, and that may leave most of a secret at its end. */
  private redactEnd(text: string): string {
    const longest = this.values[0]?.length ?? 0;
    for (let at = Math.max(0, text.length - longest); at <= text.length - MIN_SECRET_LENGTH; at++) {
      const end = text.slice(at);
      if (this.values.some((value) => value.startsWith(end))) return text.slice(0, at) + REDACTED;
    }
    return text;
  }
}
