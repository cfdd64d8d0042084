/**
 * The first `maxBytes` of a body, without a byte-order mark. The rest is left unread, not cancelled: for a request,
 * that would close the connection before the reply.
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

/** A whole reply, or null for one past the limit, whose download is then ended. */
export async function readReply(response: Response, maxBytes: number): Promise<string | null> {
  const { text, cut } = await readUpTo(response, maxBytes);
  if (!cut) return text;
  await response.body?.cancel();
  return null;
}

/** Undefined for what is not JSON. The parser's own error quotes the text, which may hold a secret. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
