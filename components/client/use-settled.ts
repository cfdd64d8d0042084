import { useEffect, useState } from "react";

const SETTLE_MS = 200;

/** Returns the value once it has stopped changing, so that a search is not sent for every keystroke. */
export function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
