import type { Words } from "../types";

export const CURIO_WORDS: Words = {
  job: "proof",
  preparing: "Parameters",
  isPreparing: "fetching its parameters",
  followsCapacity: { name: "Proofshare", verb: "prove" },
  normalLife: `A normal start-up takes 45 to 130 minutes: the image is pulled, about 144 GB of parameters are fetched and checksummed, a benchmark runs (the daemon starts twice), and then the worker joins the queue.
These look dead and are healthy: no GPU use, status port or heartbeat during the download and the benchmark; up to 90 s of loading SRS; a minute of PCE extraction; an idle GPU during synthesis; memory near its budget; an idle or cordoned worker; a full worker whose last job waits 25 minutes; a GPU sample of 0% at 0 °C.
Broken SSH is common, and is never a failure by itself. Tunnel, database, chain and storage errors usually lie outside the host.`,
};
