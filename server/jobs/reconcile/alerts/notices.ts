import type { AlertInput } from "@/server/alerts/raise";
import type { DemandReading, SourceNotice } from "@/server/demand/types";
import { alert } from "./standing";

const TITLES: Record<SourceNotice["code"], string> = {
  unknown_name: "A name in queue_names was not found",
  no_queues: "No queue was found",
  paused: "A queue is paused",
  early_ack: "Running jobs may be out of sight",
  hoarding: "One worker may take every job",
  unknown_column: "A column of queue_sql is not read",
  storage_unwatched: "Curio's storage is not watched",
};

/** Makes one alert for each kind of notice from the demand source, however many queues it concerns. */
export function noticeAlerts({ notices = [] }: DemandReading): AlertInput[] {
  return [...new Set(notices.map(({ code }) => code))].map((code) => {
    const same = notices.filter((notice) => notice.code === code);
    const detail = [...same.slice(0, 5).map(({ message }) => message), same[0]?.fix].join(" ");
    // A new installation's queues appear only with their first job.
    const severity = code === "no_queues" ? "info" : "warning";
    return alert("queue_setup", severity, TITLES[code], detail, `queue_setup:${code}`);
  });
}
