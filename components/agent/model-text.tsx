import { memo, type ReactNode } from "react";
import Markdown, { type Components } from "react-markdown";
import { Code } from "@/components/ui/code";

/** Links and images are not rendered, because a host's log could trick the model into writing them. */
const ALLOWED = ["p", "br", "strong", "em", "code", "pre", "ul", "ol", "li", "h1", "h2", "h3", "h4"];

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
};

/**
 * Shows the model's reply without its verdict. The verdict is shown elsewhere, as the ledger corrected it.
 */
function Said({ children }: { children: string }): ReactNode {
  const text = children.replace(VERDICT, "").trim();
  if (!text) return null;
  return (
    <div className="wrap-anywhere ml-[7px] space-y-2 border-accent border-l-2 py-0.5 pl-[13px] [&_ol]:list-decimal [&_ol]:pl-5 [&_ul]:list-disc [&_ul]:pl-5">
      <Markdown allowedElements={ALLOWED} unwrapDisallowed components={COMPONENTS}>
        {text}
      </Markdown>
    </div>
  );
}

/** Memoised, because the timeline reloads at every change and parsing Markdown is slow. */
export const ModelText = memo(Said);
