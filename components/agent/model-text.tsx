import { memo, type ReactNode } from "react";
import Markdown, { type Components, type Options } from "react-markdown";
import remarkBreaks from "remark-breaks";
import remarkGfm from "remark-gfm";
import { Code } from "@/components/ui/code";
import { keepArithmetic } from "./keep-arithmetic";

/** A single tilde is not a strike, because a model writes `~5` for "about five". */
const PLUGINS: Options["remarkPlugins"] = [[remarkGfm, { singleTilde: false }], remarkBreaks, keepArithmetic];

/** Matches the verdict, with the code fence that some models put around it. */
const VERDICT =
  /```\w{0,9}\s{0,9}<verdict>[^<]{0,300}<\/verdict>\s{0,9}```|<verdict>[^<]{0,300}<\/verdict>/gi;

function Heading({ children }: { children?: ReactNode }): ReactNode {
  return <p className="font-semibold">{children}</p>;
}

const COMPONENTS: Components = {
  code: ({ children }) => <Code>{children}</Code>,
  pre: ({ children }) => (
    <pre className="whitespace-pre-wrap rounded-md bg-muted p-3 text-[13px] [&_code]:p-0">{children}</pre>
  ),
  h1: Heading,
  h2: Heading,
  h3: Heading,
  h4: Heading,
  h5: Heading,
  h6: Heading,
  table: ({ children }) => (
    <div className="overflow-x-auto">
      <table className="wrap-normal text-left text-[13px] tabular-nums [&_td]:border [&_td]:px-2 [&_td]:py-1 [&_th]:border [&_th]:bg-muted [&_th]:px-2 [&_th]:py-1">
        {children}
      </table>
    </div>
  ),
  blockquote: ({ children }) => <blockquote className="border-l-2 pl-3 text-subtle">{children}</blockquote>,
  // Links and images stay text, because a host's log could trick the model into writing them.
  a: ({ children, href = "" }) => (
    <>
      {children}
      {/^https?:/.test(href) && !href.endsWith(String(children)) && ` (${href})`}
    </>
  ),
  img: ({ alt }) => alt,
};

/**
 * Shows the model's reply without its verdict. The verdict is shown elsewhere, as the ledger corrected it.
 */
function Said({ children }: { children: string }): ReactNode {
  const text = children.replace(VERDICT, "").trim();
  if (!text) return null;
  return (
    <div className="wrap-anywhere ml-[7px] space-y-2 border-accent border-l-2 py-0.5 pl-[13px] [&_ol]:list-decimal [&_ol]:pl-5 [&_ul]:list-disc [&_ul]:pl-5">
      <Markdown remarkPlugins={PLUGINS} components={COMPONENTS}>
        {text}
      </Markdown>
    </div>
  );
}

/** Memoised, because the timeline reloads at every change and parsing Markdown is slow. */
export const ModelText = memo(Said);
