import type { ReactNode } from "react";

interface PageProps {
  title: string;
  description?: ReactNode;
  /** Buttons, at the right of the heading. */
  actions?: ReactNode;
  children: ReactNode;
}

/** A page's heading, and a column for its cards. */
export function Page({ title, description, actions, children }: PageProps): ReactNode {
  return (
    <div className="flex min-w-0 flex-col gap-4">
      <title>{`${title} · Fleetwarden`}</title>
      <div className="flex flex-wrap items-end justify-between gap-x-6 gap-y-3">
        <div className="min-w-0">
          <h1 className="font-semibold text-xl tracking-tight">{title}</h1>
          {description && <div className="mt-1 max-w-3xl text-subtle">{description}</div>}
        </div>
        {actions && <div className="flex min-w-0 flex-wrap items-center gap-2">{actions}</div>}
      </div>
      {children}
    </div>
  );
}
