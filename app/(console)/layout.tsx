import { type ReactNode, Suspense } from "react";
import { Providers } from "@/components/client/providers";
import { Shell } from "@/components/shell/shell";
import { Loading } from "@/components/ui/states";

export default function ConsoleLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <Providers>
      <Shell>
        <Suspense fallback={<Loading />}>{children}</Suspense>
      </Shell>
    </Providers>
  );
}
