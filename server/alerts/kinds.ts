interface KindDefinition {
  /** The console page that an alert links to, unless it names its own. */
  path: string;
  /** The alert is a message, not a lasting condition. Nothing clears it, so it ends when acknowledged. */
  oneOff?: true;
}

const KINDS = {
  workers_dead: { path: "/demand" },
  stale_demand: { path: "/go-live" },
  queue_setup: { path: "/go-live" },
  stale_listing: { path: "/go-live" },
  low_credit: { path: "/costs" },
  cap_reached: { path: "/settings" },
  price_rise: { path: "/fleet" },
  twin: { path: "/fleet" },
  approval_waiting: { path: "/approvals" },
  brake: { path: "/fleet" },
  common_cause: { path: "/fleet" },
  destroy_failing: { path: "/activity" },
  action_failing: { path: "/activity" },
  wait_target: { path: "/demand" },
  target_unreachable: { path: "/demand" },
  deadline_at_risk: { path: "/demand" },
  nothing_finishing: { path: "/fleet" },
  retries_exhausted: { path: "/demand" },
  blocked: { path: "/demand" },
  demand_alternates: { path: "/demand" },
  work_unseen: { path: "/fleet" },
  unmatched: { path: "/fleet" },
  drain_stuck: { path: "/fleet" },
  dies_on_term: { path: "/fleet" },
  doubtful_variables: { path: "/settings" },
  out_of_contact: { path: "/fleet" },
  tunnel_down: { path: "/fleet" },
  storage_ping: { path: "/fleet" },
  storage_untunnelled: { path: "/go-live" },
  curio_version: { path: "/fleet" },
  cannot_rent: { path: "/offers" },
  rollout_stopped: { path: "/go-live" },
  rollout_held: { path: "/go-live" },
  invariant: { path: "/activity" },
  damaged_state: { path: "/fleet", oneOff: true },
  agent_silent: { path: "/agent" },
  model_down: { path: "/agent" },
  message_unanswered: { path: "/agent" },
  message_ignored: { path: "/agent", oneOff: true },
  reply_room: { path: "/settings", oneOff: true },
  agent_message: { path: "/agent", oneOff: true },
  inngest_down: { path: "/alerts" },
  storage: { path: "/alerts" },
} satisfies Record<string, KindDefinition>;

export type AlertKind = keyof typeof KINDS;

/** Each kind of alert has a section in docs/alerts.md that says what to do. */
export const ALERT_KINDS: Record<AlertKind, KindDefinition> = KINDS;

export function isOneOff(kind: string): boolean {
  return ALERT_KINDS[kind as AlertKind]?.oneOff === true;
}
