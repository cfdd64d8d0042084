import { createHash } from "node:crypto";
import ssh2 from "ssh2";

const COMMENT = "fleetwarden";

export function generatePrivateKey(): string {
  // About one in 500 keys that ssh2 writes fails its own parser.
  for (let attempt = 0; attempt < 10; attempt++) {
    const key = ssh2.utils.generateKeyPairSync("ed25519").private;
    if (!(ssh2.utils.parseKey(key) instanceof Error)) return key;
  }
  throw new Error("Could not generate a readable SSH key.");
}

/** Throws, with the reason, unless this is a private key without a passphrase. */
export function publicKeyOf(privateKey: string): string {
  const key = ssh2.utils.parseKey(privateKey);
  if (key instanceof Error) throw new Error(`Not a usable private key: ${key.message}`);
  if (!key.isPrivateKey()) throw new Error("This is a public key; the private one is needed.");
  return `${key.type} ${key.getPublicSSH().toString("base64")} ${COMMENT}`;
}

/** Returns the fingerprint as `ssh-keygen -l` prints it. */
export function fingerprint(publicKeyBlob: Buffer): string {
  return `SHA256:${createHash("sha256").update(publicKeyBlob).digest("base64").replace(/=+$/, "")}`;
}
