/** Why an instance deserves a diagnosis. */
export interface Suspicion {
  /** It is stored with the diagnosis, so that a suspicion which stands is not taken for a new one. */
  code: string;
  /** The same, in a sentence for the operator. */
  reason: string;
}
