import type { Handler } from "./handler";

/** Next bundles its own copy of each module, so its routes reach the running server through a global. */
const runtime = globalThis as { fleetwardenApi?: Handler };

export function provideApi(handler: Handler): void {
  runtime.fleetwardenApi = handler;
}

export async function serveApi(request: Request): Promise<Response> {
  if (runtime.fleetwardenApi) return runtime.fleetwardenApi(request);
  const message = "Next was started on its own. Start Fleetwarden with `npm start` or `npm run dev`.";
  return Response.json({ code: "not_started", message }, { status: 503 });
}
