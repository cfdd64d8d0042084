import { expect, it, onTestFinished } from "vitest";
import { NOWHERE, Product } from "@/test/product";
import { serveWorld } from "@/test/served-world";

it("says what bills once the server has stopped, and ends the billing without a server or a queue", async () => {
  const served = await serveWorld({ listLagSeconds: 0 });
  const product = new Product({ env: served.env });
  onTestFinished(() => product.remove().then(served.close));
  await product.start();
  const settings = { autonomy: "auto", worker_image: "acme/worker:1", min_instances: 1, tick_seconds: 1 };
  await product.api("PATCH", "/api/settings", settings);
  const billing = async () => (await product.api("GET", "/api/fleet/billing")).json();
  await expect.poll(billing, { timeout: 60_000 }).toMatchObject({ instances: [{ state: "loading" }] });
  expect(await product.run(["stop-all"])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/destroy 1 machine .* add --yes/),
  });

  await product.stop();
  expect(product.stdout).toMatch(/1 machine may still bill \$\d.*\n {2}Instance 9001 .*\n.*stop-all/);
  expect(await product.run(["status"])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^Fleetwarden is not running, and 1 machine may still bill/),
  });

  const cutOff = await product.run(["stop-all", "--yes", "--timeout", "2"], { VAST_URL: NOWHERE });
  expect(cutOff).toMatchObject({ status: 1, stdout: expect.stringContaining("Instance 9001 (destroying)") });
  expect(served.world.rentals).toHaveLength(1);

  const stopped = await product.run(["stop-all", "--yes"], { DEMAND_URL: NOWHERE });
  expect(stopped).toMatchObject({ status: 0, stdout: expect.stringContaining("nothing of ours is rented") });
  expect(served.world.rentals).toEqual([]);
}, 180_000);
