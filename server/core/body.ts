/**
 * Reads the first `maxBytes` of a body, without a byte-order mark. The rest is left unread, because
 * cancelling a request's body would close the connection before we reply.
 */
export async function readUpTo(
  { body }: Request | Response,
  maxBytes: number,
): Promise<{ text: string; cut: boolean }> {
  const reader = body?.getReader();
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  while (reader && bytes <= maxBytes) {
    const { done, value } = await reader.read();
    if (done) break;
    chunks.push(value);
    bytes += value.length;
  }
  reader?.releaseLock();
  const text = new TextDecoder().decode(Buffer.concat(chunks).subarray(0, maxBytes));
  return { text, cut: bytes > maxBytes };
}

/** Reads a whole reply. If it is over the limit, ends the download and returns null. */
export async function readReply(response: Response, maxBytes: number): Promise<string | null> {
  const { text, cut } = await readUpTo(response, maxBytes);
  if (!cut) return text;
  await response.body?.cancel();
  return null;
}

/** Returns undefined for invalid JSON. The parser's own error quotes the text, which may hold a secret. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
