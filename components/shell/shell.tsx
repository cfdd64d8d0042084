"use client";

import { useQuery } from "@tanstack/react-query";
import { Menu, X } from "lucide-react";
import { Dialog } from "radix-ui";
import { type ReactNode, useEffect, useState } from "react";
import { followChanges } from "@/components/client/follow-changes";
import { trpc } from "@/components/client/trpc";
import { Button } from "@/components/ui/button";
import { OVERLAY } from "@/components/ui/overlay";
import { Loading } from "@/components/ui/states";
import type { Banner } from "@/server/api/banner";
import { ControlBar } from "./control-bar";
import { Freshness } from "./freshness";
import { Logo } from "./logo";
import { Navigation } from "./navigation";
import { Notices } from "./notices";
import { RehearsalBar } from "./rehearsal-bar";
import { SandboxBar } from "./sandbox-bar";

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const [connected, setConnected] = useState<boolean | null>(null);
  useEffect(() => followChanges(setConnected), []);
  // A page that hydrated after the shell's queries had answered would not match the server's empty version of it.
  const [isHydrated, setHydrated] = useState(false);
  useEffect(() => setHydrated(true), []);
  const query = useQuery(trpc.overview.banner.queryOptions());
  const banner = query.data;
  const lost = connected === false || query.isError;

  return (
    <div className="min-h-dvh lg:pl-56">
      <a
        href="#content"
        className="sr-only z-50 rounded-md bg-surface focus:not-sr-only focus:fixed focus:p-3"
      >
        Skip to the content
      </a>
      <aside className="fixed inset-y-0 left-0 flex w-56 flex-col border-r bg-surface max-lg:hidden">
        <div className="flex h-14 shrink-0 items-center px-4.5">
          <Logo />
        </div>
        <Navigation banner={banner} />
      </aside>
      <header className="sticky top-0 z-30 flex h-14 items-center gap-2 border-b bg-surface px-4 sm:gap-3 lg:px-6">
        <Drawer banner={banner} />
        <Freshness lost={lost} banner={connected ? banner : undefined} />
        {banner && <ControlBar banner={banner} />}
      </header>
      {banner?.term_check ? (
        <RehearsalBar termCheck={banner.term_check} />
      ) : (
        banner?.mode === "sandbox" && <SandboxBar />
      )}
      <main id="content" className="mx-auto flex max-w-360 flex-col gap-4 p-4 lg:px-6 lg:py-5">
        <Notices banner={banner} lost={lost} error={query.error} readAtMs={query.dataUpdatedAt} />
        {isHydrated ? children : <Loading />}
      </main>
    </div>
  );
}

/** The navigation on a narrow screen. */
function Drawer({ banner }: { banner: Banner | undefined }): ReactNode {
  const [open, setOpen] = useState(false);
  const needsOperator = banner && banner.approvals_waiting + banner.alerts_open > 0;
  return (
    <Dialog.Root open={open} onOpenChange={setOpen}>
      <Dialog.Trigger asChild>
        <Button
          variant="ghost"
          size="icon"
          icon={Menu}
          aria-label="Menu"
          className="relative -ml-1.5 lg:hidden"
        >
          {needsOperator && <span className="absolute top-0.5 right-0.5 size-2 rounded-full bg-warn" />}
        </Button>
      </Dialog.Trigger>
      <Dialog.Portal>
        <Dialog.Overlay className={OVERLAY} />
        <Dialog.Content
          aria-describedby={undefined}
          className="fixed inset-y-0 left-0 z-40 flex w-68 flex-col border-r bg-surface shadow-2xl outline-none"
        >
          <div className="flex h-14 shrink-0 items-center justify-between pr-3 pl-4.5">
            <Dialog.Title>
              <Logo />
            </Dialog.Title>
            <Button variant="ghost" size="icon" icon={X} aria-label="Close" onClick={() => setOpen(false)} />
          </div>
          <Navigation banner={banner} onNavigate={() => setOpen(false)} />
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
