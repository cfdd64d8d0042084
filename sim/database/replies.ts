import { messages, protocol } from "@electric-sql/pglite";

export type TextRow = (string | null)[];

export interface Replies {
  rows: TextRow[];
  changedRows: number;
  /** Of a statement's parameters and columns. */
  descriptions: messages.BackendMessage[];
}

/** In PostgreSQL's protocol a reply is a letter and a length. A row goes on with its number of columns. */
const REPLY = { row: "D", complete: "C", error: "E", parameters: "t", columns: "T" };
const HEADER_BYTES = 5;
const ROW_HEADER_BYTES = 7;

/** Throws PostgreSQL's error, if there is one. PGlite's parser is slow, so it gets only the rare replies. */
export function readReplies(bytes: Buffer): Replies {
  const replies: Replies = { rows: [], changedRows: 0, descriptions: [] };
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = start + 1 + bytes.readInt32BE(start + 1);
    switch (String.fromCharCode(bytes.readUInt8(start))) {
      case REPLY.row:
        replies.rows.push(readRow(bytes, start + ROW_HEADER_BYTES, end));
        break;
      case REPLY.complete:
        replies.changedRows = readCount(bytes.toString("latin1", start + HEADER_BYTES, end));
        break;
      case REPLY.error:
      case REPLY.parameters:
      case REPLY.columns:
        new protocol.Parser().parse(new Uint8Array(bytes.subarray(start, end)), (reply) => {
          if (reply instanceof messages.DatabaseError) throw reply;
          replies.descriptions.push(reply);
        });
    }
  }
  return replies;
}

function readCount(tag: string): number {
  return Number(/^(?:INSERT 0|UPDATE|DELETE|MERGE) (\d+)/.exec(tag)?.[1] ?? 0);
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
