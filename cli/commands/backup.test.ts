import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { describePostgres } from "@/test/postgres";
import { Product } from "@/test/product";

it.each([{}, { VAST_API_KEY: "the-vast-key-of-the-tests" }])(
  "makes no backup of an installation that was never started, with %o",
  async (env) => {
    const product = new Product({ env });
    onTestFinished(() => product.remove());
    expect(await product.run(["backup"])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/never been started .*FLEETWARDEN_DATA_DIR/),
    });
    expect(readdirSync(product.folder)).toEqual([]);
  },
);

describePostgres("the backup and restore commands", (server) => {
  it("save a running server's data, and put it back only once the server has stopped", async () => {
    const { url, db } = await server.createDatabase();
    const product = new Product({ env: { DATABASE_URL: url, VAST_API_KEY: "the-vast-key-of-the-tests" } });
    onTestFinished(() => product.remove());
    await product.start();
    await product.api("PATCH", "/api/settings", { max_instances: 7 });

    expect(await product.run(["backup", "my backup.gz"])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("rows of live data"),
    });
    expect(statSync(join(product.folder, "my backup.gz")).mode & 0o777).toBe(0o600);
    expect((await product.run(["backup", "data"])).stdout).toContain(join(product.dataDir, "fleetwarden-20"));
    await product.api("PATCH", "/api/settings", { max_instances: 9 });
    const refused = await product.run(["restore", "my backup.gz"]);
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("Stop it first") });

    await product.stop();
    const restored = await product.run(["restore", "my backup.gz"]);
    expect(restored).toMatchObject({ status: 0, stdout: expect.stringContaining("will start paused") });
    expect(await db.setting.findMany({ orderBy: { key: "asc" } })).toEqual([
      { key: "max_instances", value: 7 },
      { key: "paused", value: true },
    ]);
    expect(readdirSync(join(product.dataDir, "live"))).toContainEqual(
      expect.stringMatching(/^before-restore-/),
    );
  });
});
