import type { Config, Tunnel } from "@/server/core/config";
import type { Settings } from "./schema";

/** The tunnels that a pool's machines get. */
export function tunnelsOf(
  { tunnels }: Pick<Config, "tunnels">,
  { tunnel_ports }: Pick<Settings, "tunnel_ports">,
): Tunnel[] {
  return tunnels.filter(({ rentalPort }) => tunnel_ports?.includes(rentalPort) ?? true);
}
