import {
  Activity,
  Archive,
  Ban,
  BellOff,
  Bot,
  BotOff,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleHelp,
  CircleOff,
  CirclePause,
  CircleX,
  Clock,
  Download,
  Eye,
  Gauge,
  Gavel,
  Hand,
  History,
  Hourglass,
  Info,
  Layers,
  LoaderCircle,
  type LucideIcon,
  PackageOpen,
  Pin,
  PinOff,
  Radio,
  SkipForward,
  ThumbsUp,
  Trash2,
  TriangleAlert,
  Undo2,
  WifiOff,
  Zap,
} from "lucide-react";
import type { Tone } from "@/components/ui/tone";
import type { ActionStatus, Finding, InstanceState } from "@/server/db/types";

export interface Look {
  tone: Tone;
  icon: LucideIcon;
  word: string;
}

function look(tone: Tone, icon: LucideIcon, word: string): Look {
  return { tone, icon, word };
}

/** The one map from a state to its colour, icon and word. */
export const LOOKS = {
  instance: {
    unconfirmed: look("info", CircleDashed, "Unconfirmed"),
    loading: look("info", PackageOpen, "Loading"),
    parameters: look("info", Download, "Parameters"),
    benchmark: look("info", Gauge, "Benchmark"),
    running: look("good", CircleCheck, "Running"),
    draining: look("accent", Hourglass, "Draining"),
    stopped: look("neutral", CirclePause, "Stopped"),
    destroying: look("warn", Trash2, "Destroying"),
    gone: look("neutral", CircleOff, "Gone"),
  } satisfies Record<InstanceState, Look>,
  finding: {
    healthy: look("good", CircleCheck, "Healthy"),
    starting: look("info", LoaderCircle, "Starting"),
    degraded: look("warn", TriangleAlert, "Degraded"),
    failed: look("bad", CircleX, "Failed"),
    unknown: look("neutral", CircleHelp, "Unknown"),
  } satisfies Record<Finding, Look>,
  action: {
    awaiting_approval: look("warn", Hand, "Needs approval"),
    approved: look("good", ThumbsUp, "Approved"),
    rejected: look("neutral", CircleX, "Rejected"),
    expired: look("neutral", Clock, "Expired"),
    withdrawn: look("neutral", Undo2, "Withdrawn"),
    refused: look("warn", Ban, "Refused"),
    observed: look("accent", Eye, "Would have"),
    pending: look("info", LoaderCircle, "Under way"),
    unconfirmed: look("info", CircleDashed, "Unconfirmed"),
    done: look("good", CircleCheck, "Done"),
    failed: look("bad", CircleX, "Failed"),
  } satisfies Record<ActionStatus, Look>,
  run: {
    running: look("info", LoaderCircle, "Running"),
    done: look("good", CircleCheck, "Done"),
    skipped: look("neutral", SkipForward, "Skipped"),
    failed: look("bad", CircleX, "Failed"),
    cancelled: look("neutral", CircleOff, "Cancelled"),
  },
  call: { admitted: look("good", CircleCheck, "Admitted") },
  context: {
    kept: look("info", Pin, "Kept in context"),
    archived: look("neutral", Archive, "Kept, since archived"),
    dropped: look("neutral", PinOff, "Not kept"),
  },
  severity: {
    info: look("info", Info, "Info"),
    warning: look("warn", TriangleAlert, "Warning"),
    critical: look("bad", CircleAlert, "Critical"),
  },
  alert: {
    acknowledged: look("neutral", BellOff, "Acknowledged"),
    cleared: look("good", CircleCheck, "Cleared"),
  },
  worker: {
    alive: look("good", CircleCheck, "Alive"),
    cordoned: look("accent", Hourglass, "Cordoned"),
    silent: look("bad", CircleAlert, "Silent"),
    overdue: look("warn", Clock, "Overdue"),
    outdated: look("warn", History, "Outdated"),
  },
  flag: {
    demand_queued: look("info", Layers, "demand_queued"),
    workers_dead: look("bad", CircleAlert, "workers_dead"),
    active: look("good", Activity, "active"),
  },
  headline: {
    good: look("good", CircleCheck, "All is well"),
    info: look("info", Hourglass, "Under way"),
    warn: look("warn", TriangleAlert, "Warning"),
    bad: look("bad", CircleAlert, "Trouble"),
    neutral: look("neutral", CircleDashed, "Unknown"),
  },
  data: {
    live: look("good", Radio, "Up to date"),
    connecting: look("neutral", LoaderCircle, "Connecting"),
    stale: look("warn", Clock, "Stale"),
    offline: look("bad", WifiOff, "Reconnecting"),
  },
  autonomy: {
    observe: look("accent", Eye, "Observing"),
    approve: look("neutral", Hand, "Asks first"),
    auto: look("neutral", Zap, "Automatic"),
  },
  agent: {
    ok: look("neutral", Bot, "Agent is on"),
    off: look("neutral", BotOff, "Agent is off"),
    failing: look("warn", BotOff, "Model is down"),
    silent: look("warn", BotOff, "Agent is silent"),
  },
  channel: {
    working: look("good", CircleCheck, "Working"),
    failing: look("bad", CircleX, "Failing"),
    untried: look("info", CircleDashed, "Not tried"),
    off: look("neutral", CircleOff, "Not set"),
  },
  trial: {
    under_way: look("info", LoaderCircle, "Under way"),
    passed: look("good", CircleCheck, "Passed"),
    failed: look("bad", CircleX, "Failed"),
  },
  milestone: {
    reached: look("good", CircleCheck, "Reached"),
    next: look("info", LoaderCircle, "Next"),
    missed: look("bad", CircleX, "Not reached"),
    ahead: look("neutral", CircleDashed, "Still ahead"),
  },
  rental: {
    dud: look("bad", CircleX, "Dud"),
    outbid: look("warn", Gavel, "Outbid"),
  },
  check: {
    pass: look("good", CircleCheck, "Passed"),
    warn: look("warn", TriangleAlert, "Warning"),
    fail: look("bad", CircleX, "Failed"),
    skip: look("neutral", SkipForward, "Skipped"),
  },
};
