/** The folder on a rental in which our scripts keep their state, as a shell expression. */
// biome-ignore lint/suspicious/noTemplateCurlyInString: The rental's shell fills it in.
export const STATE_DIR = "${FLEETWARDEN_STATE_DIR:-/tmp/fleetwarden}";

/** The port on a rental's loopback at which the tunnel offers the worker listener. */
export const TUNNELLED_LISTENER_PORT = 11_235;

/** The limit in the form that a rental's self-destruct watch takes. Zero means no limit. */
export function unattendedSeconds(unattendedMinutes: number | null): number {
  return Math.ceil((unattendedMinutes ?? 0) * 60);
}

/** The SSH command that resets a rental's self-destruct watch and sets its limit. */
export function contactCommand(unattendedMinutes: number | null): string {
  const seconds = unattendedSeconds(unattendedMinutes);
  return `mkdir -p "${STATE_DIR}" && echo ${seconds} >"${STATE_DIR}/contact"`;
}

/** For a POSIX shell: nothing inside single quotes is special but the quote itself. */
export function quoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}
