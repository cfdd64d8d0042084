/** The folder on a rental in which our scripts keep their state, as a word for its shell. */
// biome-ignore lint/suspicious/noTemplateCurlyInString: The rental's shell fills it in.
export const STATE_DIR = "${FLEETWARDEN_STATE_DIR:-/tmp/fleetwarden}";

/** The port on a rental's loopback at which the tunnel offers the worker listener. */
export const TUNNELLED_LISTENER_PORT = 11_235;

/** The limit as a rental's watch takes it. Zero means for ever. */
export function unattendedSeconds(unattendedMinutes: number | null): number {
  return Math.ceil((unattendedMinutes ?? 0) * 60);
}

/** Tells a rental over SSH that we are still here, and how long it should now wait for the next word. */
export function contactCommand(unattendedMinutes: number | null): string {
  const seconds = unattendedSeconds(unattendedMinutes);
  return `mkdir -p "${STATE_DIR}" && echo ${seconds} >"${STATE_DIR}/contact"`;
}

/** For a POSIX shell: nothing inside single quotes is special but the quote itself. */
export function quoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}
