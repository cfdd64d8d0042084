/** vast.ai's endpoints, with the gap in seconds that each demands between calls. */
const ROUTES = [
  ["search", "POST", /^\/api\/v0\/bundles\/$/, 6],
  ["create", "PUT", /^\/api\/v0\/asks\/(\d+)\/$/, 4.5],
  ["list", "GET", /^\/api\/v1\/instances\/$/, 1],
  ["old_list", "GET", /^\/api\/v0\/instances\/$/, 0],
  ["show", "GET", /^\/api\/v0\/instances\/(\d+)\/$/, 2],
  ["state", "PUT", /^\/api\/v0\/instances\/(\d+)\/$/, 1],
  ["reboot", "PUT", /^\/api\/v0\/instances\/reboot\/(\d+)\/$/, 1],
  ["destroy", "DELETE", /^\/api\/v0\/instances\/(\d+)\/$/, 3],
  ["logs", "PUT", /^\/api\/v0\/instances\/request_logs\/(\d+)\/$/, 0],
  ["log_file", "GET", /^\/logs\/(\d+)\.log$/, 0],
  ["ssh_key", "POST", /^\/api\/v0\/instances\/(\d+)\/ssh\/$/, 0],
  ["user", "GET", /^\/api\/v0\/users\/current\/$/, 0],
  ["charges", "GET", /^\/api\/v0\/charges\/$/, 1],
] as const;

export type VastRouteName = (typeof ROUTES)[number][0];

export interface VastRoute {
  name: VastRouteName;
  /** The offer or instance in the path; NaN when there is none. */
  id: number;
  minGapSeconds: number;
}

export function matchRoute(method: string, path: string): VastRoute | null {
  for (const [name, routeMethod, pattern, minGapSeconds] of ROUTES) {
    const match = routeMethod === method && pattern.exec(path);
    if (match) return { name, id: Number(match[1]), minGapSeconds };
  }
  return null;
}
