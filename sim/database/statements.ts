import {
  messages,
  type PGlite,
  parse,
  protocol,
  type QueryOptions,
  type Results,
} from "@electric-sql/pglite";
import { bindMessage } from "./bind";
import { type Replies, readReplies } from "./replies";

/** The product has some 250 statements. Lists of ids make more, one for each length. */
export const MAX_STATEMENTS = 400;

/** A longer statement is a long list, which takes much memory to keep and seldom comes again. */
const MAX_KEPT_PARAMETERS = 100;
const UNNAMED = "";

interface Statement {
  name: string;
  parameterTypes: number[];
  fields: Results["fields"];
  lastUse: number;
}

const { serialize } = protocol;
const EXECUTE = serialize.execute({});
/** It commits a statement that is in no transaction. */
const SYNC = serialize.sync();

/**
 * Runs SQL with each statement prepared once. PGlite's own `query` parses, plans and describes every call, which
 * costs several times what most of ours take to run. The caller must have the connection to itself.
 */
export class Statements {
  private readonly byText = new Map<string, Statement>();
  private uses = 0;

  constructor(private readonly pglite: PGlite) {}

  /** Rows come as arrays. A statement always gives the same `fields` object. */
  run<T = unknown[]>(text: string, parameters: unknown[] = [], options?: QueryOptions): Results<T> {
    const { pglite } = this;
    const { name, fields, parameterTypes } =
      parameters.length > MAX_KEPT_PARAMETERS ? this.prepare(UNNAMED, text) : this.kept(text);
    const values = parameters.map((value, index) =>
      value == null ? null : (pglite.serializers[parameterTypes[index] ?? 0] ?? String)(value),
    );
    const { rows, changedRows } = this.send(bindMessage(name, values), EXECUTE);
    for (const [column, { dataTypeID: type }] of rows.length > 0 ? fields.entries() : []) {
      const parser = options?.parsers?.[type] ?? pglite.parsers[type];
      for (const row of rows) if (parser && row[column] !== null) row[column] = parser(row[column] as string);
    }
    return { fields, affectedRows: changedRows, rows: rows as T[] };
  }

  /** Forgets the least recently used. */
  forgetAllBut(count: number): void {
    const latestFirst = [...this.byText].sort(([, a], [, b]) => b.lastUse - a.lastUse);
    for (const [text, { name }] of latestFirst.slice(count)) {
      this.byText.delete(text);
      this.send(serialize.close({ type: "S", name }));
    }
  }

  private kept(text: string): Statement {
    let statement = this.byText.get(text);
    if (!statement) {
      statement = this.prepare(`kept ${this.uses}`, text);
      if (this.byText.size >= MAX_STATEMENTS) this.forgetAllBut(MAX_STATEMENTS - 1);
      this.byText.set(text, statement);
    }
    statement.lastUse = ++this.uses;
    return statement;
  }

  private prepare(name: string, text: string): Statement {
    const { descriptions } = this.send(
      serialize.parse({ name, text }),
      serialize.describe({ type: "S", name }),
    );
    const fields =
      descriptions.find((reply) => reply instanceof messages.RowDescriptionMessage)?.fields ?? [];
    return { name, fields, parameterTypes: parse.parseDescribeStatementResults(descriptions), lastUse: 0 };
  }

  private send(...requests: Uint8Array[]): Replies {
    const chunks: Buffer[] = [];
    const onRawData = (chunk: Uint8Array): void => void chunks.push(Buffer.from(chunk));
    // With no files to flush, this has done all its work by the time that it returns its promise.
    void this.pglite.execProtocolRawStream(Buffer.concat([...requests, SYNC]), {
      syncToFs: false,
      onRawData,
    });
    return readReplies(Buffer.concat(chunks));
  }
}
