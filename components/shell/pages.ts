import {
  BadgeCheck,
  Bell,
  Bot,
  ChartArea,
  CircleDollarSign,
  GitCompareArrows,
  KeyRound,
  LayoutDashboard,
  type LucideIcon,
  Rocket,
  ScrollText,
  Server,
  Settings,
  Store,
} from "lucide-react";

interface PageLink {
  path: string;
  name: string;
  icon: LucideIcon;
  /** The count to show beside the link when it is not zero. */
  count?: "approvals_waiting" | "alerts_open";
}

/** The console's pages, under their headings in the navigation. */
export const PAGES: Record<string, PageLink[]> = {
  Operate: [
    { path: "/", name: "Overview", icon: LayoutDashboard },
    { path: "/demand", name: "Demand", icon: ChartArea },
    { path: "/fleet", name: "Fleet", icon: Server },
    { path: "/agent", name: "Agent", icon: Bot },
    { path: "/approvals", name: "Approvals", icon: BadgeCheck, count: "approvals_waiting" },
    { path: "/offers", name: "Offers and hosts", icon: Store },
  ],
  Review: [
    { path: "/costs", name: "Costs", icon: CircleDollarSign },
    { path: "/activity", name: "Activity", icon: ScrollText },
    { path: "/alerts", name: "Alerts", icon: Bell, count: "alerts_open" },
    { path: "/what-if", name: "What if", icon: GitCompareArrows },
  ],
  "Set up": [
    { path: "/go-live", name: "Go live", icon: Rocket },
    { path: "/settings", name: "Settings", icon: Settings },
    { path: "/tokens", name: "Tokens", icon: KeyRound },
  ],
};
