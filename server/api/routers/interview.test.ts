import { expect, it } from "vitest";
import { readSettings } from "@/server/settings/read";
import { testApi } from "@/test/api";
import { createHarness } from "@/test/harness";

it("tests a new installation's answers without storing them, and asks no more once they are saved", async () => {
  const { ctx } = await createHarness({ settings: { worker_image: null } });
  const { interview } = testApi(ctx).trpc;
  const answers = {
    image: "acme/worker:1",
    worker_command: "work",
    job_minutes: "2 min",
    dollars_per_day: "20",
  };
  const test = (changes) => interview.test({ kind: "http", answers: { ...answers, ...changes } });
  const troubles = async (changes) =>
    (await test(changes)).checks.filter(({ status }) => status !== "pass").map(({ title }) => title);

  expect(await troubles({})).toEqual([]);
  expect(await troubles({ gpu_memory: "900" })).toEqual(["Offers"]);
  expect(await troubles({ wait_minutes: "1", dollars_per_day: "0.01" })).toEqual(["Wait", "Budget"]);
  await expect(test({ image: "", dollars_per_day: "1,500" })).rejects.toThrow(
    /^image: .*; dollars_per_day: /,
  );
  expect(await interview.queues()).not.toBeNull();

  await interview.save({ kind: "http", answers });
  expect(await readSettings(ctx)).toMatchObject({
    workload: "generic",
    jobs_per_hour: 30,
    max_dollars_per_day: 20,
  });
  expect(await interview.queues()).toBeNull();
});
