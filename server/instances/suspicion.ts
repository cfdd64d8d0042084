/** Why an instance deserves a diagnosis. */
export interface Suspicion {
  /** Stored with the diagnosis, so that a continuing suspicion is not taken for a new one. */
  code: string;
  /** The suspicion in a sentence, for the operator. */
  reason: string;
}
