export interface ToolCall {
  /** Unique within the conversation. */
  id: string;
  name: string;
  /** A JSON object, as text. `{}` when the model's own could not be read. */
  arguments: string;
  /** Set when the call must not be run, and says why. */
  defect?: "broken_arguments" | "cut_off";
}

/** The model's reasoning, sent back unchanged to that model and to no other. Each text is a JSON object. */
export interface Reasoning {
  model: string;
  ofMessage: string;
  /** In the order of the calls. */
  ofCalls: string[];
}

export interface AssistantMessage {
  role: "assistant";
  content: string;
  calls: ToolCall[];
  reasoning?: Reasoning;
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  content: string;
}

/** Plain JSON. There is no system role here: a request has one system text, and it goes first. */
export type Message = { role: "user"; content: string } | AssistantMessage | ToolMessage;

export interface ToolDefinition {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: Record<string, unknown>;
}

export interface Prompt {
  system: string;
  messages: Message[];
  tools?: ToolDefinition[];
}

export interface Usage {
  promptTokens: number;
  completionTokens: number;
}

export interface ChatRequest extends Prompt {
  maxReplyTokens: number;
  /** For all attempts together. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** Ids of calls that belong to the conversation but were left out of this request. */
  takenCallIds?: string[];
  /** Called for every reply that may be billed, even one that turns out to be unusable. */
  onUsage?: (usage: Usage) => void;
}

export interface ChatReply {
  /** Has content or calls. Its text is plain, and free of think tags. */
  message: AssistantMessage;
  /** The reply reached its cap, so it may lack its end. */
  cutOff: boolean;
}

export type LlmErrorCode =
  /** No connection, a timeout or a 5xx. */
  | "unavailable"
  | "rate_limited"
  | "key_refused"
  | "no_credit"
  | "daily_limit"
  /** The request is larger than the model's window: shrink it. */
  | "overflow"
  /** The server dropped part of the request without saying so. */
  | "truncated"
  | "no_answer"
  /** The model writes its calls as text, which the server should have parsed. */
  | "unparsed_calls"
  /** Any other clear refusal. */
  | "rejected";

export class LlmError extends Error {
  constructor(
    readonly code: LlmErrorCode,
    message: string,
    readonly retryAfterMs: number | null = null,
  ) {
    super(message);
  }
}
