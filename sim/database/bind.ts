/** PostgreSQL's Bind message, with every value as text. PGlite's own writer takes several times as long. */
export function bindMessage(statement: string, values: (string | null)[]): Buffer {
  // Its letter, room for its length, no portal's name, the statement's name, and no formats.
  const head = `B\0\0\0\0\0${statement}\0\0\0`;
  const valueBytes = values.reduce((sum, value) => sum + 4 + Buffer.byteLength(value ?? ""), 0);
  const message = Buffer.allocUnsafe(head.length + 2 + valueBytes + 2);
  let at = message.writeUInt16BE(values.length, message.write(head, "latin1"));
  for (const value of values) {
    const length = value === null ? 0 : message.write(value, at + 4);
    at = message.writeInt32BE(value === null ? -1 : length, at) + length;
  }
  message.writeUInt16BE(0, at);
  message.writeInt32BE(message.length - 1, 1);
  return message;
}
