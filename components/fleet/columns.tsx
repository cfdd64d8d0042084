import { PerJob } from "@/components/client/workload";
import { LOOKS } from "@/components/status/map";
import { Status } from "@/components/status/status";
import { Code } from "@/components/ui/code";
import { Unknown } from "@/components/ui/facts";
import { Money, Quantity } from "@/components/ui/money";
import type { Column } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { InstanceState } from "@/server/db/types";
import type { InstanceView } from "@/server/reports/fleet";
import { AdoptButton } from "./adopt-button";
import { InstanceName, Progress, Stage } from "./cells";

type InstanceColumn = Column<InstanceView>;

/** The stages, in the order in which a rental passes through them. */
export const STAGES = Object.keys(LOOKS.instance) as InstanceState[];

const name: InstanceColumn = {
  header: "Instance",
  cell: (row) => <InstanceName instance={row} />,
  sortBy: (row) => row.vast_id,
};

const stage: InstanceColumn = {
  header: "Stage",
  cell: (row) => (
    <span className="flex flex-wrap gap-1">
      <Stage instance={row} />
      {row.outdated && <Status of="worker" is="outdated" />}
    </span>
  ),
  sortBy: (row) => STAGES.indexOf(row.state),
};

const price: InstanceColumn = {
  header: "Price",
  numeric: true,
  cell: (row) => <Money amount={row.dollars_per_hour} per="h" />,
  sortBy: (row) => row.dollars_per_hour,
};

const spent: InstanceColumn = {
  header: "Spent",
  numeric: true,
  cell: (row) => <Money amount={row.dollars_spent} />,
  sortBy: (row) => row.dollars_spent,
};

export const MANAGED_COLUMNS: InstanceColumn[] = [
  name,
  stage,
  {
    header: "Progress",
    from: "sm",
    cell: (row) => <Progress instance={row} />,
    narrow: (row) => <Progress instance={row} />,
  },
  {
    header: "Diagnosis",
    from: "xl",
    cell: ({ diagnosis }) => (diagnosis ? <Status of="finding" is={diagnosis.finding} /> : <Unknown />),
    sortBy: (row) => row.diagnosis?.finding ?? null,
  },
  {
    header: "Rate",
    numeric: true,
    from: "md",
    cell: (row) => <Quantity value={row.jobs_per_hour} unit="jobs/h" />,
    sortBy: (row) => row.jobs_per_hour,
  },
  price,
  {
    header: "Per job",
    label: <PerJob />,
    numeric: true,
    from: "md",
    cell: (row) => <Money amount={row.spent_per_job} />,
    sortBy: (row) => row.spent_per_job,
  },
  { ...spent, from: "xl" },
];

export const UNMANAGED_COLUMNS: InstanceColumn[] = [
  name,
  { header: "Label", from: "md", cell: (row) => (row.label ? <Code>{row.label}</Code> : <Unknown />) },
  { ...stage, from: "sm" },
  price,
  {
    header: "Actions",
    hideHeader: true,
    numeric: true,
    cell: (row) => row.vast_id !== null && <AdoptButton vastId={row.vast_id} />,
  },
];

export const PAST_COLUMNS: InstanceColumn[] = [
  name,
  {
    header: "Ended",
    cell: (row) => <Time at={row.state_since} />,
    sortBy: (row) => Date.parse(row.state_since),
  },
  {
    header: "Why",
    from: "md",
    cell: (row) => row.gone_reason ?? <Unknown />,
    narrow: (row) => row.gone_reason,
  },
  {
    header: "Jobs",
    numeric: true,
    from: "sm",
    cell: (row) => <Quantity value={row.jobs_completed} />,
    sortBy: (row) => row.jobs_completed,
  },
  spent,
];
