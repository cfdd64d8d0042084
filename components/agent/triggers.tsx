import {
  AlarmClock,
  CalendarClock,
  Hand,
  type LucideIcon,
  MessageSquare,
  Play,
  RotateCcw,
  Zap,
} from "lucide-react";
import type { ReactNode } from "react";
import { Disclosure } from "@/components/ui/code";
import type { RunDetail } from "@/server/agent/timeline";
import { counted } from "@/server/core/format";

type Trigger = RunDetail["triggers"][number];

const SHOWN = 4;

const KINDS: Record<Trigger["kind"], { icon: LucideIcon; word: string }> = {
  schedule: { icon: CalendarClock, word: "Schedule" },
  button: { icon: Play, word: "Button" },
  message: { icon: MessageSquare, word: "Message" },
  wake: { icon: AlarmClock, word: "Wake" },
  approval: { icon: Hand, word: "Approval" },
  event: { icon: Zap, word: "Event" },
  reset: { icon: RotateCcw, word: "Reset" },
};

export function Triggers({ triggers }: { triggers: Trigger[] }): ReactNode {
  // The operator's messages are always shown, however many other triggers there are.
  const shown = triggers.filter(({ kind }, index) => index < SHOWN || kind === "message");
  const rest = triggers.filter((trigger) => !shown.includes(trigger));
  return (
    <>
      <TriggerList triggers={shown} />
      {rest.length > 0 && (
        <Disclosure
          summary={<span className="text-[13px] text-subtle">{counted(rest.length, "more trigger")}</span>}
        >
          <TriggerList triggers={rest} />
        </Disclosure>
      )}
    </>
  );
}

function TriggerList({ triggers }: { triggers: Trigger[] }): ReactNode {
  return (
    <ul aria-label="Triggers" className="space-y-1 empty:hidden">
      {triggers.map(({ id, kind, detail, author }) => {
        const { icon: Icon, word } = KINDS[kind];
        return (
          <li key={id ?? kind} className="flex gap-1.5 text-[13px]">
            <Icon className="mt-0.5 size-4 shrink-0 p-px text-subtle" />
            <p className="wrap-anywhere min-w-0 whitespace-pre-wrap">
              <span className="mr-1.5 font-medium">{word}</span>
              {author && (
                <span className="mr-1.5 text-subtle">{`${kind === "message" ? "from" : "for"} ${author}`}</span>
              )}
              <span
                className={
                  kind === "message"
                    ? "rounded bg-info-soft box-decoration-clone px-1.5 py-0.5"
                    : "text-subtle"
                }
              >
                {detail}
              </span>
            </p>
          </li>
        );
      })}
    </ul>
  );
}
