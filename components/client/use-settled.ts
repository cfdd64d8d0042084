import { useEffect, useState } from "react";

const SETTLE_MS = 200;

/** The value once it has stopped changing, so that a search is not sent for every key. */
export function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
