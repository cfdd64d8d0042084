import { expect, it } from "vitest";
import { offer, POLICY, rental } from "@/test/planner";
import { rankOffers } from "./offers";

const rank = (offers, { history = [], urgent = false } = {}) =>
  rankOffers(offers, { policy: POLICY, history, urgent });
const ids = (...args: Parameters<typeof rank>) => rank(...args).map(({ offer }) => offer.id);
const cheaper = (changes = {}) => offer(1, { dollarsPerHour: 0.45, ...changes });

it("puts the cheaper of two like offers first, and shows the sum", () => {
  const [best] = rank([offer(2), cheaper()]);
  // 50 minutes and 100 GB, 15% of the time for a dud that bills twice as long; then two hours of work.
  const setup = (0.5 + 0.45 * (50 / 60) * (0.85 + 0.15 * 2)) / 0.85;
  expect(best.dollarsPerJob).toBeCloseTo((setup + 2 * 0.45) / 100, 6);
  expect(best.reason).toBe(
    "$0.0200 a job: $1.10 for start-up, downloads and a 15% risk of a dud, then $0.45 an hour for 2 h at 50 jobs an hour (assumed).",
  );
});

it.each([
  ["dear downloads", { downloadDollarsPerGb: 0.02 }, []],
  ["a slow line", { downloadMbitPerSecond: 100 }, []],
  ["poor reliability", { reliability: 0.7 }, []],
  ["a short contract", { contractHoursLeft: 1.5 }, []],
  ["a host that was a dud", {}, [rental(1, { startupMinutes: null, jobsPerHour: null })]],
  ["a host that was slow", {}, [rental(1, { jobsPerHour: 30 }), rental(7)]],
  [
    "hardware that was slow elsewhere",
    { gpuName: "T4" },
    [rental(6, { gpuName: "T4", jobsPerHour: 25 }), rental(7)],
  ],
])("lets %s outweigh a lower price", (_, changes, history) => {
  expect(ids([cheaper(changes), offer(2)], { history })).toEqual([2, 1]);
});

it("minds downloads less when machines stay long", () => {
  const history = [3, 4, 5].map((id) => rental(id, { busyHours: 200 }));
  expect(ids([cheaper({ downloadDollarsPerGb: 0.02 }), offer(2)], { history })).toEqual([1, 2]);
});

it("spreads over hosts, and drops an offer that ends before it could work", () => {
  expect(ids([cheaper(), offer(2, { hostId: 1 }), offer(3), offer(4, { contractHoursLeft: 0.5 })])).toEqual([
    1, 3,
  ]);
});
