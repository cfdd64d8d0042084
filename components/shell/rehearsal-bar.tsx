import { FlaskConical } from "lucide-react";
import type { ReactNode } from "react";
import { TONE_TEXT, type Tone } from "@/components/ui/tone";
import type { Result } from "@/server/setup/readiness/check";

const TONES: Record<Result["status"], Tone> = { pass: "good", warn: "warn", fail: "bad", skip: "neutral" };

export function RehearsalBar({ termCheck }: { termCheck: Result }): ReactNode {
  return (
    <section
      aria-label="Rehearsal"
      className="flex flex-wrap items-center gap-x-2 border-accent/15 border-b bg-accent-soft px-4 py-2 text-[13px] lg:px-6"
    >
      <FlaskConical className="size-4 shrink-0 text-accent max-sm:hidden" />
      <p className="mr-auto">
        <strong className="mr-1 font-semibold text-accent">Rehearsal</strong> Real jobs run on this computer.
        Rentals are simulated, and nothing is spent.
      </p>
      <p role="status" className={TONE_TEXT[TONES[termCheck.status]]}>
        {termCheck.message}
      </p>
    </section>
  );
}
