import { span } from "@/components/ui/time-words";
import { dollars } from "@/server/core/format";

export type Unit = "count" | "dollars" | "minutes";

export interface ValueAxis {
  ticks: number[];
  domain: [number, number];
  tickFormatter: (value: number) => string;
}

const MOST_STEPS = 5;

/** Words one value, as under the pointer. */
export const FORMATS: Record<Unit, (value: number) => string> = {
  count: (value) => value.toLocaleString("en-US", { maximumFractionDigits: 1 }),
  dollars,
  minutes: span,
};

/** The smallest of 1, 2, 5, 10, 20 and so on that reaches `most` in a few steps. */
function roundStep(most: number, least: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(most / MOST_STEPS, least)));
  return power * ([1, 2, 5].find((factor) => power * factor * MOST_STEPS >= most) ?? 10);
}

function scaleFor(unit: Unit, most: number): { step: number; name: (value: number) => string } {
  if (unit === "count") return { step: roundStep(most, 1), name: FORMATS.count };
  if (unit === "dollars") {
    const step = roundStep(most || 1, 0.001);
    const digits = step >= 1 ? 0 : step >= 0.01 ? 2 : 3;
    const style = { style: "currency", currency: "USD", minimumFractionDigits: digits } as const;
    return { step, name: (value) => value.toLocaleString("en-US", style) };
  }
  const [minutes, word] = most < 3 ? [1 / 60, "s"] : most < 240 ? [1, "min"] : [60, "h"];
  return {
    step: roundStep(most / minutes, 1) * minutes,
    name: (value) => `${Math.round(value / minutes)}\u00a0${word}`,
  };
}

/** An axis from zero past the largest value, whose labels all differ and share one unit and precision. */
export function valueAxis(unit: Unit, values: readonly unknown[]): ValueAxis {
  const most = Math.max(0, ...values.filter((value) => typeof value === "number"));
  const { step, name } = scaleFor(unit, most);
  const steps = Math.max(1, Math.ceil(most / step));
  const ticks = Array.from({ length: steps + 1 }, (_, index) => index * step);
  return { ticks, domain: [0, steps * step], tickFormatter: name };
}
