import { messages, protocol } from "@electric-sql/pglite";

export type TextRow = (string | null)[];

export interface Replies {
  rows: TextRow[];
  /** Everything but the rows. */
  messages: messages.BackendMessage[];
}

/** In PostgreSQL's protocol a reply is a letter and a length. A row goes on with its number of columns. */
const DATA_ROW = "D".charCodeAt(0);
const ROW_HEADER_BYTES = 7;

/** Throws PostgreSQL's error, if there is one. Rows are read here, since PGlite's parser takes three times as long. */
export function readReplies(bytes: Buffer): Replies {
  const replies: Replies = { rows: [], messages: [] };
  const others: Buffer[] = [];
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = start + 1 + bytes.readInt32BE(start + 1);
    if (bytes[start] === DATA_ROW) replies.rows.push(readRow(bytes, start + ROW_HEADER_BYTES, end));
    else others.push(bytes.subarray(start, end));
  }
  new protocol.Parser().parse(new Uint8Array(Buffer.concat(others)), (reply) => {
    if (reply instanceof messages.DatabaseError) throw reply;
    replies.messages.push(reply);
  });
  return replies;
}

function readRow(bytes: Buffer, start: number, end: number): TextRow {
  const row: TextRow = [];
  for (let at = start; at < end; ) {
    const length = bytes.readInt32BE(at);
    at += 4;
    row.push(length < 0 ? null : bytes.toString("utf8", at, at + length));
    at += Math.max(0, length);
  }
  return row;
}
