import { BotOff, CirclePause, WifiOff } from "lucide-react";
import type { ReactNode } from "react";
import { describeFailure, problemOf } from "@/components/client/errors";
import { useHasPools } from "@/components/pools/use-pool";
import { LOOKS } from "@/components/status/map";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";
import type { Banner } from "@/server/api/banner";

interface NoticesProps {
  banner: Banner | undefined;
  lost: boolean;
  /** Why the banner could not be read, if it could not. */
  error: unknown;
  /** When the server last answered; 0 if it never has. */
  readAtMs: number;
}

const STALE_TITLES = { demand: "Demand is unknown.", listing: "vast.ai's instance list is unknown." };

/** Shows the notices that apply to every page, such as a lost connection or stale data. */
export function Notices({ banner, lost, error, readAtMs }: NoticesProps): ReactNode {
  const hasPools = useHasPools();
  if (lost) {
    return (
      <Notice
        tone="bad"
        icon={WifiOff}
        title={problemOf(error) ? describeFailure(error) : "The connection is lost."}
      >
        {readAtMs > 0 && (
          <>
            This page was last read <Time at={readAtMs} />.{" "}
          </>
        )}
        It will catch up by itself.
      </Notice>
    );
  }
  if (!banner) return null;
  return (
    <>
      {banner.stale.map(({ source, error: why }) => (
        <Notice key={source} tone="warn" title={STALE_TITLES[source]}>
          Until it can be read, the planner rents and releases nothing
          {hasPools && source === "demand" && " for that pool"}. <span className="text-subtle">{why}</span>
        </Notice>
      ))}
      {banner.paused && (
        <Notice tone="warn" icon={CirclePause} title="Paused.">
          The planner and the agent make no new decisions, and machines go on billing.
        </Notice>
      )}
      {(banner.agent.state === "failing" || banner.agent.state === "silent") && (
        <Notice tone="warn" icon={BotOff} title={`${LOOKS.agent[banner.agent.state].word}.`}>
          The planner carries on managing the fleet.{" "}
          <span className="text-subtle">{banner.agent.message}</span>
        </Notice>
      )}
    </>
  );
}
