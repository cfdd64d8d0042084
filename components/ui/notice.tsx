import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { cn } from "./cn";
import { TONE_BACKGROUND, TONE_TEXT, type Tone } from "./tone";

const ICONS: Partial<Record<Tone, LucideIcon>> = { good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

interface NoticeProps {
  tone: Tone;
  title: string;
  icon?: LucideIcon;
  actions?: ReactNode;
  children?: ReactNode;
}

/** Something that the reader should know before going on. */
export function Notice({ tone, title, icon, actions, children }: NoticeProps): ReactNode {
  const Icon = icon ?? ICONS[tone] ?? Info;
  return (
    <div
      role={tone === "bad" ? "alert" : "status"}
      className={cn(
        "flex flex-wrap items-center gap-x-4 gap-y-2 rounded-lg px-3 py-2.5",
        TONE_BACKGROUND[tone],
      )}
    >
      <div className="flex min-w-0 flex-1 basis-64 gap-2.5">
        <Icon className={cn("mt-0.5 size-4 shrink-0", TONE_TEXT[tone])} />
        <div className="min-w-0">
          <strong className={cn("mr-1 font-semibold", tone !== "neutral" && TONE_TEXT[tone])}>{title}</strong>{" "}
          {children}
        </div>
      </div>
      {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
    </div>
  );
}
