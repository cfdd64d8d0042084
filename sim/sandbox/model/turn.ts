export interface Chat {
  messages: { role: string; content: string }[];
  /** The names of the tools on offer. */
  tools: string[];
}

export type Call = [name: string, input: Record<string, unknown>];

export interface Turn {
  text: string;
  calls?: Call[];
}
