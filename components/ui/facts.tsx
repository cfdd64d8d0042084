import type { ReactNode } from "react";

/** Names and their values, in two columns. */
export function Facts({ children }: { children: ReactNode }): ReactNode {
  return <dl className="grid grid-cols-[clamp(6rem,33%,10rem)_minmax(0,1fr)] gap-x-4 gap-y-2">{children}</dl>;
}

export function Fact({ label, children }: { label: ReactNode; children: ReactNode }): ReactNode {
  return (
    <>
      <dt className="text-subtle">{label}</dt>
      <dd className="min-w-0">{children ?? <Unknown />}</dd>
    </>
  );
}

/** Stands for `null`, which is never shown as zero. */
export function Unknown(): ReactNode {
  return (
    <span role="img" aria-label="unknown" className="text-subtle">
      –
    </span>
  );
}
