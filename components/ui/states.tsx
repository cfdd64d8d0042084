"use client";

import { Inbox, type LucideIcon, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { describeFailure, problemOf } from "@/components/client/errors";
import { Button, buttonClass } from "./button";
import { Notice } from "./notice";

interface EmptyProps {
  title: string;
  icon?: LucideIcon;
  action?: ReactNode;
  /** What would fill this place. */
  children?: ReactNode;
}

export function Empty({ title, icon: Icon = Inbox, action, children }: EmptyProps): ReactNode {
  return (
    <div className="flex h-full flex-col items-center justify-center px-4 py-8 text-center">
      <span className="mb-3 grid size-9 place-items-center rounded-full bg-muted text-subtle">
        <Icon className="size-4.5" />
      </span>
      <p className="font-medium">{title}</p>
      {children && <p className="mt-1 max-w-sm text-[13px] text-subtle">{children}</p>}
      {action && <div className="mt-4">{action}</div>}
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div role="status" aria-label="Loading" className="flex flex-col gap-3 p-4 motion-safe:animate-pulse">
      <div className="h-4 w-1/3 rounded bg-line" />
      <div className="h-4 w-5/6 rounded bg-line" />
      <div className="h-4 w-2/3 rounded bg-line" />
    </div>
  );
}

export function Failure({ message, onRetry }: { message: string; onRetry: () => void }): ReactNode {
  const retry = (
    <Button size="sm" icon={RotateCw} onClick={onRetry}>
      Try again
    </Button>
  );
  return (
    <Notice tone="bad" title="Could not load this." actions={retry}>
      {message}
    </Notice>
  );
}

/** Trying again cannot help when the fault is in the page's address. */
function BadAddress({ message }: { message: string }): ReactNode {
  const back = (
    <a href={location.pathname} className={buttonClass({ size: "sm" })}>
      Show the whole page
    </a>
  );
  return (
    <Notice tone="bad" title="This address asks for something that cannot be shown." actions={back}>
      {message}
    </Notice>
  );
}

interface LoadedProps<T> {
  query: { data: T | undefined; error: unknown; refetch: () => unknown };
  children: (data: T) => ReactNode;
}

/** Shows a query's loading state, error or data. If a reload fails, the old data stays below the error. */
export function Loaded<T>({ query: { data, error, refetch }, children }: LoadedProps<T>): ReactNode {
  const status = problemOf(error)?.httpStatus ?? 503;
  const failure =
    Boolean(error) &&
    ((status === 400 || status === 404) && location.search ? (
      <BadAddress message={describeFailure(error)} />
    ) : (
      <Failure message={describeFailure(error)} onRetry={() => refetch()} />
    ));
  if (data === undefined) return failure || <Loading />;

  // The shell already says when the server or its database is out of reach.
  return (
    <>
      {status !== 503 && failure}
      {children(data)}
    </>
  );
}
