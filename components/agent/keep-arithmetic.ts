import type { Root } from "mdast";
import { visit } from "unist-util-visit";

/** What can stand on the outer side of a sign for "times" or "to the power of". */
const ENDS_OPERAND = /[A-Za-z\d)\]%]/;
const BEGINS_OPERAND = /[A-Za-z\d([$]/;

/**
 * A remark plugin. Markdown reads the stars of `3*4*5` as emphasis, which shows as 345. This puts back any
 * stars that touch a word or a number on their outer side.
 */
export function keepArithmetic(): (tree: Root, source: { toString(): string }) => void {
  return (tree, source) => {
    const text = source.toString();
    visit(tree, (node, index, parent) => {
      if ((node.type !== "emphasis" && node.type !== "strong") || !parent || index === undefined) return;
      const { start, end } = node.position ?? {};
      const [from, to] = [start?.offset ?? 0, end?.offset ?? 0];
      if (!ENDS_OPERAND.test(text.charAt(from - 1)) && !BEGINS_OPERAND.test(text.charAt(to))) return;
      const stars = {
        type: "text",
        value: text.charAt(from).repeat(node.type === "strong" ? 2 : 1),
      } as const;
      parent.children.splice(index, 1, { ...stars }, ...node.children, { ...stars });
      return index;
    });
  };
}
