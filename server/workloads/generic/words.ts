import type { Words } from "../types";

export const GENERIC_WORDS: Words = {
  job: "job",
  preparing: "Preparing",
  isPreparing: "preparing to work",
  followsCapacity: { name: "The queue that follows capacity", verb: "do it" },
  normalLife: `A normal start-up takes from a few minutes to an hour: the image is pulled, the worker may download and load a model, and then it joins the queue.
These look dead and are healthy: no GPU use or heartbeat while a model downloads or loads; an idle GPU between the steps of a job; GPU memory that is nearly full; an idle or draining worker; one job that fails on its own input; a GPU sample of 0% at 0 °C.
Broken SSH is common, and is never a failure by itself. Tunnel, queue, database and storage errors usually lie outside the host.`,
};
