import type { RegistryLogin } from "@/server/core/config";

export const DOCKER_HUB = "docker.io";

/** One spelling for each registry. Docker Hub goes by several names. */
export function registryName(host: string): string {
  const name = host.toLowerCase();
  return /^(?:index|registry-1|registry\.hub)\.docker\.(?:io|com)$/.test(name) ? DOCKER_HUB : name;
}

/** By Docker's rule: the part before the first slash, if that looks like a host, and otherwise Docker Hub. */
export function registryOf(image: string): string {
  const [, host] = /^([^/]*[.:][^/]*|localhost)\//.exec(image) ?? [];
  return registryName(host ?? DOCKER_HUB);
}

/** Returns the login only for an image in its own registry, since the host that pulls the image can read it. */
export function loginFor(image: string, login: RegistryLogin | null): RegistryLogin | undefined {
  return login?.registry === registryOf(image) ? login : undefined;
}
