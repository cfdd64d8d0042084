import { parseJson } from "@/server/core/body";
import { SECOND_MS } from "@/server/core/clock";
import { hostLog } from "@/sim/hosts/logs";
import { conditionOf } from "../condition";
import type { Rental } from "../state";
import { charges } from "./charges";
import { attachKey, changeState, destroy, reboot } from "./control";
import { list, show, type View } from "./listing";
import { containerKey, create, search } from "./market";
import { keyRefused, RATE_LIMIT_FORMS, refuse } from "./replies";
import { matchRoute, type VastRoute, type VastRouteName } from "./routes";

const LOG_UPLOAD_MS = 500;
const LOG_LINES = 500;

/** vast.ai's HTTP API over the world's state. */
export class VastApi {
  private readonly lastCallMs = new Map<VastRouteName, number>();
  private readonly logRequestedMs = new Map<number, number>();
  /** How many calls came too soon after the one before. */
  rateLimited = 0;

  constructor(
    private readonly view: View,
    private readonly apiKey: string,
  ) {}

  answer(request: Request, text: string): Response {
    const url = new URL(request.url);
    const route = matchRoute(request.method, url.pathname);
    if (!route) {
      if (!matchRoute(request.method, `${url.pathname}/`)) return new Response("Not Found", { status: 404 });
      return new Response(null, { status: 308, headers: { location: `${url.pathname}/` } });
    }
    const authorization = request.headers.get("authorization");
    if (route.name === "log_file") return this.logFile(route.id, authorization);
    if (authorization === null) return refuse(403, "auth_error", "This action requires login.");
    const isOwnDestroy = route.name === "destroy" && authorization === `Bearer ${containerKey(route.id)}`;
    if (authorization !== `Bearer ${this.apiKey}` && !isOwnDestroy) return keyRefused();
    return this.tooSoon(route) ?? this.dispatch(route, url, parseJson(text));
  }

  private tooSoon({ name, minGapSeconds }: VastRoute): Response | undefined {
    const { state, options } = this.view;
    const sinceLastMs = state.nowMs - (this.lastCallMs.get(name) ?? Number.NEGATIVE_INFINITY);
    if (options.rateLimits && sinceLastMs < minGapSeconds * SECOND_MS) {
      return RATE_LIMIT_FORMS[this.rateLimited++ % RATE_LIMIT_FORMS.length]?.(minGapSeconds);
    }
    this.lastCallMs.set(name, state.nowMs);
    return undefined;
  }

  private dispatch(route: VastRoute, url: URL, body: unknown): Response {
    const { state, options } = this.view;
    switch (route.name) {
      case "search":
        return search(state, options, body);
      case "create":
        return create(state, options, route.id, body);
      case "list":
        return list(this.view, url.searchParams);
      case "old_list":
        return refuse(410, "deprecated_endpoint", "Use /api/v1/instances/ instead.");
      case "show":
        return show(this.view, route.id);
      case "user":
        return Response.json({ id: 5, credit: state.creditDollars, balance: 0, api_key: this.apiKey });
      case "charges":
        return charges(state, url.searchParams, parseJson(url.searchParams.get("select_filters") ?? ""));
      default: {
        const rental = state.rentals.find(({ id }) => id === route.id);
        if (rental) return this.control(route, rental, url, body);
        return refuse(404, route.name === "logs" ? "invalid_id" : "no_such_instance", "Instance not found.");
      }
    }
  }

  private control(route: VastRoute, rental: Rental, url: URL, body: unknown): Response {
    const { state, options } = this.view;
    if (route.name === "state") return changeState(state, options, rental, body);
    if (route.name === "reboot") return reboot(state, rental);
    if (route.name === "ssh_key") return attachKey(rental, body);
    if (route.name === "logs") {
      this.logRequestedMs.set(rental.id, state.nowMs);
      return Response.json({ success: true, result_url: `${url.origin}/logs/${rental.id}.log` });
    }
    this.logRequestedMs.delete(rental.id);
    return destroy(state, rental);
  }

  /** Imitates the public bucket for logs, which refuses an API key and a log that is not uploaded yet. */
  private logFile(vastId: number, authorization: string | null): Response {
    const { state, options, realOutputOf } = this.view;
    const rental = state.rentals.find(({ id }) => id === vastId);
    const readyAtMs = (this.logRequestedMs.get(vastId) ?? state.nowMs) + LOG_UPLOAD_MS;
    if (authorization !== null || !rental || rental.offline || state.nowMs < readyAtMs) {
      return new Response("<Error><Code>AccessDenied</Code></Error>", { status: 403 });
    }
    if (realOutputOf) return new Response(realOutputOf(rental));
    const condition = conditionOf(state, options, rental);
    const lines = condition
      ? hostLog(condition).map((line) => line.text)
      : [`No such container: C.${vastId}`];
    return new Response(lines.slice(-LOG_LINES).join("\n"));
  }
}
