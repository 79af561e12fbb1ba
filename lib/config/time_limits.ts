export interface TimeLimits {
  /** How long one call may block. MCP clients give up after 60 s. */
  callMs: number;
  /** How long the person has to answer a question. */
  questionMs: number;
}

export const TIME_LIMITS: TimeLimits = { callMs: 49_000, questionMs: 45_000 };
