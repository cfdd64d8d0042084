import type { ReactNode } from "react";
import { LOOKS } from "@/components/status/map";
import { Status } from "@/components/status/status";
import { cn } from "@/components/ui/cn";
import { TONE_BACKGROUND, TONE_TEXT } from "@/components/ui/tone";
import type { Overview } from "@/server/reports/overview";

export function Headline({ headline, demand }: Pick<Overview, "headline" | "demand">): ReactNode {
  const { icon: Icon, word, tone } = LOOKS.headline[headline.tone];
  return (
    <section
      aria-label="How things stand"
      className="flex flex-wrap items-center gap-x-4 gap-y-2 rounded-lg border bg-surface px-4 py-3.5 shadow-xs"
    >
      <div className="flex min-w-0 flex-1 basis-80 items-center gap-3">
        <span className={cn("grid size-9 shrink-0 place-items-center rounded-full", TONE_BACKGROUND[tone])}>
          <Icon role="img" aria-label={word} className={cn("size-5", TONE_TEXT[tone])} />
        </span>
        <p className="min-w-0 font-medium text-base sm:text-[17px]">{headline.text}</p>
      </div>
      {!demand.stale && <Flags demand={demand} />}
    </section>
  );
}

const FLAGS = ["demand_queued", "workers_dead", "active"] as const;

/** Shows the flags that are set, by the names that the API, the metrics and the agent use. */
function Flags({ demand }: Pick<Overview, "demand">): ReactNode {
  return (
    <ul aria-label="Flags" className="flex flex-wrap gap-1.5">
      {FLAGS.filter((flag) => demand[flag]).map((flag) => (
        <li key={flag} className="flex">
          <Status of="flag" is={flag} />
        </li>
      ))}
    </ul>
  );
}
