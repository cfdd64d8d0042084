import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, it, type TestContext } from "vitest";
import { describeWith, findProgram } from "@/test/programs";
import { type LocalRental, launchLocally } from "@/test/rental";

const PATIENTLY = { timeout: 90_000, interval: 200 };

/** A worker that records each TERM, and takes two seconds to finish its job before it exits. */
const WORKER = `
const note = (text) => require("fs").appendFileSync("events", text + "\\n");
process.on("SIGTERM", () => {
  note("term");
  setTimeout(() => (console.log("last words"), note("finished"), process.exit(0)), 2000);
});
setInterval(() => {}, 1000);
note("started");`;

const READY = "grep -q started events";

function reaches({ expect }: TestContext, rental: LocalRental, status: object): Promise<void> {
  return expect.poll(() => rental.status(), PATIENTLY).toMatchObject(status);
}

describe.concurrent("a drain", () => {
  const FILES = {
    "w.js": WORKER,
    "package.json": JSON.stringify({ scripts: { start: "node w.js && true" } }),
    "plain.sh": "#!/bin/bash\ntrap 'echo bye' EXIT\nnode w.js\n",
    "forwards.sh": "#!/bin/sh\nnode w.js &\ntrap 'kill $!' TERM\nwait\n",
    "helper.js": `process.on("SIGTERM", () => (require("fs").appendFileSync("events", "helper\\n"), process.exit())); setInterval(() => {}, 1000);`,
  };

  it.for([
    ["cd . && FOO=1 node w.js # the worker"],
    ["node w.js 2>&1 | tee out"],
    ["./plain.sh"],
    ["./forwards.sh"],
    ["npm start"],
    ["node w.js & wait"],
    ["node helper.js & node w.js", "helper\n"],
  ])("sends one TERM to the worker in `%s`, and waits for its end", async ([command, after = ""], test) => {
    const rental = launchLocally(
      test,
      { worker_command: command, worker_ready_command: READY },
      { files: FILES, env: { npm_config_update_notifier: "false" } },
    );
    await reaches(test, rental, { state: "ready" });
    rental.hold(true);
    await reaches(test, rental, { state: "ended", died_on_term: false });
    test.expect(rental.read("events")).toBe(`started\nterm\nfinished\n${after}`);
    test.expect(rental.log()).toContain("last words");
  });

  it("takes a script that traps TERM for the worker, and leaves its job alone", async (test) => {
    const rental = launchLocally(test, {
      worker_command: `trap 'stop=1' TERM; until [ "$stop" ]; do echo started >>events; sleep 3 || echo cut >>events; done`,
      worker_ready_command: READY,
    });
    await reaches(test, rental, { state: "ready" });
    rental.hold(true);
    await reaches(test, rental, { state: "ended", died_on_term: false });
    test.expect(rental.read("events")).not.toContain("cut");
  });

  it.for(["node -e 'setInterval(() => {}, 1000)' | cat", "while :; do sleep 600; done"])(
    "tells that `%s` dies on TERM",
    async (command, test) => {
      const rental = launchLocally(test, { worker_command: command });
      await reaches(test, rental, { state: "ready" });
      rental.hold(true);
      await reaches(test, rental, { state: "ended", died_on_term: true });
    },
  );

  it("that is undone lets the job finish, and then starts the worker again", async (test) => {
    const rental = launchLocally(
      test,
      { worker_command: "node w.js", worker_ready_command: READY },
      { files: FILES },
    );
    await reaches(test, rental, { state: "ready" });
    rental.hold(true);
    await test.expect.poll(() => rental.read("events"), PATIENTLY).toContain("term");
    rental.hold(false);
    await test.expect.poll(() => rental.read("events"), PATIENTLY).toBe("started\nterm\nfinished\nstarted\n");
  });
});

describe.concurrent("worker_onstart", () => {
  it.for([
    ["bash", "set -eu\r\nmkdir app; cd app\r\nexport A='it is' # a comment"],
    ["dash", "mkdir app; cd app; export A='it is'; exit"],
    ["bash", "mkdir app; cd app; export A='it is'; trap 'echo mine' EXIT; wait; false \\"],
  ])("hands its directory and variables to the worker, in %s: %j", async ([shell, onstart], test) => {
    const worker_command = `echo "$A\${FLEETWARDEN_PACK_0:-}" >seen; sleep 600`;
    const rental = launchLocally(test, { worker_onstart: onstart, worker_command }, { shell });
    await test.expect.poll(() => rental.read("app/seen"), PATIENTLY).toBe("it is\n");
  });

  it("may end in exec", async (test) => {
    const rental = launchLocally(test, { worker_onstart: "exec sleep 1", worker_command: "sleep 600" });
    await reaches(test, rental, { state: "loading" });
  });

  it("keeps the worker from starting when it gives up", async (test) => {
    const rental = launchLocally(test, {
      worker_onstart: "set -e; fetch-model",
      worker_command: "touch ran",
    });
    await reaches(test, rental, { state: "onstart_failed", exit_status: 127 });
    await test.expect.poll(() => rental.log(), PATIENTLY).toContain("fetch-model: command not found");
    test.expect(readdirSync(rental.home)).not.toContain("ran");
  });
});

describe.concurrent("the supervisor", () => {
  it("restarts a crashing worker after longer and longer pauses, and ends what it left behind", async (test) => {
    const rental = launchLocally(test, { worker_command: "(sleep 4; echo left >>events) & exit 7" });
    await reaches(test, rental, { state: "restarting", crashes: 3, exit_status: 7 });
    await test.expect
      .poll(() => rental.log().match(/again in \d+/g), PATIENTLY)
      .toEqual([1, 2, 4].map((s) => `again in ${s}`));
  });

  it("waits for the tunnels, and not for a listener that never answers", async (test) => {
    const [silent, tunnel] = [createServer(), createServer()];
    test.onTestFinished(() => void [silent, tunnel].map((server) => server.close()));
    await Promise.all([silent, tunnel].map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
    const [silentPort, port] = [silent, tunnel].map((server) => (server.address() as AddressInfo).port) as [
      number,
      number,
    ];
    tunnel.close();
    const config = {
      workerUrl: `http://127.0.0.1:${silentPort}`,
      tunnels: [{ rentalPort: port, host: "queue", port: 1 }],
    };
    const rental = launchLocally(test, { worker_command: "sleep 600" }, { config });
    await reaches(test, rental, { state: "awaiting_tunnels" });
    tunnel.listen(port, "127.0.0.1");
    await reaches(test, rental, { state: "ready" });
  });

  it("keeps a bounded log, with its newest lines", async (test) => {
    const rental = launchLocally(test, {
      worker_command: "yes 0123456789 | head -c 40000000; echo the end; sleep 600",
    });
    await test.expect.poll(() => rental.log().slice(-20), PATIENTLY).toContain("the end");
    const sizes = readdirSync(rental.stateDir).map(
      (name) => statSync(join(rental.stateDir, name), { throwIfNoEntry: false })?.size ?? 0,
    );
    test.expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(25e6);
  });
});

describeWith("BusyBox", findProgram("busybox"), "an image with BusyBox's tools and no bash", () => {
  function launchWithout(test: TestContext, missing: string): LocalRental {
    const PATH = mkdtempSync(join(tmpdir(), "fleetwarden-busybox-"));
    test.onTestFinished(() => rmSync(PATH, { recursive: true }));
    execFileSync("busybox", ["--install", "-s", PATH]);
    for (const name of ["node", "curl", "printenv"].filter((each) => !readdirSync(PATH).includes(each))) {
      symlinkSync(findProgram(name) ?? "", join(PATH, name));
    }
    // BusyBox's own shell finds its tools without the path.
    if (missing === "ps") execFileSync("ln", ["-sf", "/bin/sh", join(PATH, "sh")]);
    rmSync(join(PATH, missing), { force: true });
    const settings = { worker_command: "node w.js | cat", worker_ready_command: READY };
    return launchLocally(test, settings, { files: { "w.js": WORKER }, env: { PATH }, shell: "sh" });
  }

  it.concurrent.for(["nothing", "ps"])(
    "and lacking %s runs, logs and drains its worker",
    async (missing, test) => {
      const rental = launchWithout(test, missing);
      await reaches(test, rental, { state: "ready" });
      rental.hold(true);
      await reaches(test, rental, { state: "ended", died_on_term: false });
      test.expect(rental.read("events")).toBe("started\nterm\nfinished\n");
      await test.expect.poll(() => rental.log(), PATIENTLY).toContain("last words");
    },
  );

  it.concurrent("and lacking curl says so, and starts no worker that it could not drain", async (test) => {
    const rental = launchWithout(test, "curl");
    await reaches(test, rental, { state: "missing_program" });
    await test.expect.poll(() => rental.log(), PATIENTLY).toContain("This image has no curl");
    test.expect(readdirSync(rental.home)).not.toContain("events");
  });
});
