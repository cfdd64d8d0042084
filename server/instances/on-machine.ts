/** The folder on a rental in which our scripts keep their state, as a word for its shell. */
// biome-ignore lint/suspicious/noTemplateCurlyInString: The rental's shell fills it in.
export const STATE_DIR = "${FLEETWARDEN_STATE_DIR:-/tmp/fleetwarden}";

/** The port on a rental's loopback at which the tunnel offers the worker listener. */
export const TUNNELLED_LISTENER_PORT = 11_235;

/**
 * Tells a rental over SSH that we are still here, and how many seconds it should now wait for the next word.
 * Zero means for ever.
 */
export function contactCommand(unattendedMinutes: number | null): string {
  const seconds = Math.ceil((unattendedMinutes ?? 0) * 60);
  return `mkdir -p "${STATE_DIR}" && echo ${seconds} >"${STATE_DIR}/contact"`;
}
