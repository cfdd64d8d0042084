"use client";

import type { ReactNode } from "react";
import { Page } from "@/components/ui/page";
import { Failure } from "@/components/ui/states";

export default function ConsoleError({ error, reset }: { error: Error; reset: () => void }): ReactNode {
  return (
    <Page title="This page could not be shown" description="The fleet is still being managed.">
      <Failure message={error.message} onRetry={reset} />
    </Page>
  );
}
