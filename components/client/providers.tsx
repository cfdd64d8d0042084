"use client";

import { QueryClientProvider } from "@tanstack/react-query";
import { useTheme } from "next-themes";
import { NuqsAdapter } from "nuqs/adapters/next/app";
import type { ReactNode } from "react";
import { Toaster } from "sonner";
import { DialogHost } from "@/components/ui/dialog-host";
import { queryClient } from "./trpc";

export function Providers({ children }: { children: ReactNode }): ReactNode {
  const { resolvedTheme } = useTheme();
  return (
    <QueryClientProvider client={queryClient}>
      <NuqsAdapter>
        <DialogHost>{children}</DialogHost>
      </NuqsAdapter>
      <Toaster theme={resolvedTheme === "dark" ? "dark" : "light"} style={{ fontFamily: "inherit" }} />
    </QueryClientProvider>
  );
}
