import Link from "next/link";
import type { ReactNode } from "react";
import { Logo } from "@/components/shell/logo";

export default function NotFound(): ReactNode {
  return (
    <main className="flex min-h-dvh flex-col items-center justify-center gap-4 p-6">
      <title>Not found · Fleetwarden</title>
      <Logo />
      <h1 className="font-semibold text-xl">There is no such page</h1>
      <Link href="/" className="link">
        Go to the overview
      </Link>
    </main>
  );
}
