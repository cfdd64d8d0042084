import type { ReactNode } from "react";

export function Logo(): ReactNode {
  return (
    <span className="flex items-center gap-2 font-semibold text-[15px] tracking-tight">
      <span className="size-6 bg-[url(/icon.svg)] bg-contain" />
      Fleetwarden
    </span>
  );
}
