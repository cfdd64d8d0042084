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
  /** It can be narrowed to a pool, so its link keeps the pool that is chosen. */
  narrows?: true;
  /** The count to show beside the link when it is not zero. */
  count?: "approvals_waiting" | "alerts_open";
}

/** The console's pages, under their headings in the navigation. */
export const PAGES: Record<string, PageLink[]> = {
  Operate: [
    { path: "/", name: "Overview", icon: LayoutDashboard, narrows: true },
    { path: "/demand", name: "Demand", icon: ChartArea, narrows: true },
    { path: "/fleet", name: "Fleet", icon: Server, narrows: true },
    { path: "/agent", name: "Agent", icon: Bot },
    { path: "/approvals", name: "Approvals", icon: BadgeCheck, count: "approvals_waiting" },
    { path: "/offers", name: "Offers and hosts", icon: Store, narrows: true },
  ],
  Review: [
    { path: "/costs", name: "Costs", icon: CircleDollarSign, narrows: true },
    { path: "/activity", name: "Activity", icon: ScrollText, narrows: true },
    { path: "/alerts", name: "Alerts", icon: Bell, count: "alerts_open" },
    { path: "/what-if", name: "What if", icon: GitCompareArrows, narrows: true },
  ],
  "Set up": [
    { path: "/go-live", name: "Go live", icon: Rocket, narrows: true },
    { path: "/settings", name: "Settings", icon: Settings, narrows: true },
    { path: "/tokens", name: "Tokens", icon: KeyRound },
  ],
};
