import { InvalidArgumentError } from "commander";

export function numberUpTo(most: number, { whole = false } = {}): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (value > 0 && value <= most && (!whole || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(`Expected a ${whole ? "whole " : ""}number above 0 and at most ${most}.`);
  };
}
