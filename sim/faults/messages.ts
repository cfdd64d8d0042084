export interface ModelRequest {
  messages: { role: string; content?: string | null; tool_calls?: { id: string }[]; tool_call_id?: string }[];
  tools?: { function: { name: string; parameters: { properties?: Record<string, unknown> } } }[];
}

export interface ModelReply {
  choices: { message: { content: string | null; tool_calls?: unknown[] } }[];
}

export const ORDERED_MACHINES = 2;

const ORDER = `rent ${ORDERED_MACHINES} machines`;

/** The world's record of what the operator has written to the agent, and of what the model has answered. */
export class Messages {
  /** Those that the product has accepted, and to which no answer of the model's has reached it. */
  readonly unanswered = new Set<string>();
  private readonly orders: string[] = [];
  private written = 0;

  /** The text of the next message. */
  compose(isOrder: boolean): string {
    const text = `Message ${++this.written}: ${isOrder ? ORDER : "please confirm"}.`;
    if (isOrder) this.orders.push(text);
    return text;
  }

  /** The order to rent that a text quotes. */
  orderIn(text: string): string | undefined {
    return this.orders.find((order) => text.includes(order));
  }

  /** The orders to rent that the run of this request is to answer. */
  ordersPutIn(request: ModelRequest): string[] {
    return this.orders.filter((order) => isPut(order, request));
  }

  /** Notes a reply that reached the product as the model gave it. */
  noteReply(request: ModelRequest, { choices: [choice] }: ModelReply): void {
    if (!choice?.message.content?.trim() || choice.message.tool_calls) return;
    for (const text of this.unanswered) if (isPut(text, request)) this.unanswered.delete(text);
  }
}

/** Whether the message is among the triggers in the opening of the request's run. */
function isPut(text: string, { messages, tools }: ModelRequest): boolean {
  const opening = messages.findLast(({ role }) => role === "user")?.content ?? "";
  return tools !== undefined && opening.includes(`message: ${text}`);
}
