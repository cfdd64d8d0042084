"use client";

import { LogOut, Monitor, Moon, Sun } from "lucide-react";
import Link from "next/link";
import { usePathname } from "next/navigation";
import { useTheme } from "next-themes";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { UNREACHABLE } from "@/components/client/errors";
import { useSession } from "@/components/client/session";
import { usePool, withPool } from "@/components/pools/use-pool";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import type { Banner } from "@/server/api/banner";
import { PAGES } from "./pages";

interface NavigationProps {
  banner: Banner | undefined;
  onNavigate?: () => void;
}

export function Navigation({ banner, onNavigate }: NavigationProps): ReactNode {
  const section = `/${usePathname().split("/")[1]}`;
  const pool = usePool();
  return (
    <>
      <nav aria-label="Pages" className="flex-1 space-y-4 overflow-y-auto px-3 py-2">
        {Object.entries(PAGES).map(([heading, pages]) => (
          <div key={heading} className="space-y-0.5">
            <p className="px-2.5 pb-1 font-medium text-[11px] text-subtle uppercase tracking-wider">
              {heading}
            </p>
            {pages.map(({ path, name, icon: Icon, narrows, count }) => (
              <Link
                key={path}
                href={withPool(path, narrows && pool)}
                prefetch={false}
                onClick={onNavigate}
                aria-current={path === section ? "page" : undefined}
                className="flex h-9 items-center gap-2.5 rounded-md px-2.5 font-medium text-subtle hover:bg-muted hover:text-ink aria-[current]:bg-muted aria-[current]:text-ink lg:h-8 aria-[current]:[&>svg]:text-primary"
              >
                <Icon className="size-4" />
                {name}
                {count && banner && banner[count] > 0 && (
                  <Badge tone="warn" className="ml-auto">
                    {banner[count]}
                  </Badge>
                )}
              </Link>
            ))}
          </div>
        ))}
      </nav>
      <Account />
    </>
  );
}

const THEMES = {
  system: { icon: Monitor, next: "light" },
  light: { icon: Sun, next: "dark" },
  dark: { icon: Moon, next: "system" },
};

async function signOut(): Promise<void> {
  const response = await fetch("/api/sign-out", { method: "POST" }).catch(() => null);
  if (response?.ok) location.assign("/sign-in");
  else toast.error(UNREACHABLE);
}

function Account(): ReactNode {
  const session = useSession();
  const { theme, setTheme } = useTheme();
  // Waiting for the session keeps this from rendering on the server, which cannot know the stored theme.
  if (!session) return null;

  const name = theme === "light" || theme === "dark" ? theme : "system";
  const label = `Theme: ${name}. Change to ${THEMES[name].next}`;
  return (
    <div className="flex items-center gap-0.5 border-t py-2.5 pr-3 pl-5.5">
      <div className="min-w-0 flex-1">
        <p className="truncate font-medium text-[13px]">{session.actor}</p>
        <p className="text-subtle text-xs">
          {session.role === "read_only" ? "Read-only" : `v${session.version}`}
        </p>
      </div>
      <Button
        variant="ghost"
        size="icon"
        icon={THEMES[name].icon}
        aria-label={label}
        title={label}
        onClick={() => setTheme(THEMES[name].next)}
      />
      <Button
        variant="ghost"
        size="icon"
        icon={LogOut}
        aria-label="Sign out"
        title="Sign out"
        onClick={signOut}
      />
    </div>
  );
}
