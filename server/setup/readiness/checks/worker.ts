import type { Context } from "@/server/context";
import { describeError } from "@/server/core/errors";
import { HttpStatusError, request } from "@/server/core/http";
import { isLoopback } from "@/server/core/loopback";
import { tunnelsOf } from "@/server/settings/pool-tunnels";
import type { Check } from "../check";

export const worker: Check = {
  title: "Worker address",
  async run({ ctx, settings, workerListener }) {
    const url = ctx.config.workerUrl;
    const supervised = settings.worker_command !== null;
    if (workerListener?.error) {
      return {
        status: url || supervised ? "fail" : "warn",
        message: `The worker listener is not up. ${workerListener.error}`,
        fix: "If vast-manager holds the port, stop it when you take over: the port is tried again every few seconds.",
      };
    }
    if (!workerListener && (url || ctx.config.mode === "sandbox")) {
      return {
        status: "skip",
        message: "Fleetwarden is not running, so there is no listener to call.",
        fix: "Start it, and run the checks again.",
      };
    }
    if (!url && supervised) {
      return {
        status: "pass",
        message: "Each supervisor reaches the worker listener through Fleetwarden's own tunnel.",
      };
    }
    if (!url) {
      return {
        status: "warn",
        message:
          "Workers are given no address, so they cannot report their start-up, push logs or hear of a drain.",
        fix: "Set `FLEETWARDEN_WORKER_URL` to the address at which a rented machine reaches the worker listener.",
      };
    }

    const trouble = await callListener(ctx, url);
    if (trouble) {
      return {
        status: "warn",
        message: `Called from here, \`${url}\` ${trouble}.`,
        fix: `Unless only rented machines can reach it, make your tunnel or proxy lead from there to \`${workerListener?.address}\`.`,
      };
    }
    const needsTunnel = isLoopback(new URL(url).hostname) && ctx.config.mode === "live";
    const isTunnelled = tunnelsOf(ctx.config, settings).some(
      ({ rentalPort }) => String(rentalPort) === new URL(url).port,
    );
    if (needsTunnel && supervised && !isTunnelled) {
      return {
        status: "warn",
        message: `On a rented machine \`${url}\` is the machine itself, so its supervisor could not report.`,
        fix: "Unset `FLEETWARDEN_WORKER_URL`, and Fleetwarden's own tunnel carries the listener.",
      };
    }
    const caveat = needsTunnel
      ? " A rented machine reaches that address only through a tunnel of its own."
      : "";
    return { status: "pass", message: `The worker listener answers at \`${url}\`.${caveat}` };
  },
};

/**
 * Recognises our listener by its 401 in JSON for a made-up token. Returns null if so, or else the problem.
 */
async function callListener(ctx: Context, url: string): Promise<string | null> {
  const headers = { authorization: "Bearer check" };
  try {
    await request(ctx.fetch, `${url.replace(/\/$/, "")}/runner-id?uuid=check`, { headers });
  } catch (error) {
    if (!(error instanceof HttpStatusError)) return `does not answer: ${describeError(error)}`;
    if (error.status === 401 && error.body.startsWith('{"error":')) return null;
  }
  return "is answered by something other than the worker listener";
}
