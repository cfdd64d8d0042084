"use client";

import { Check, Copy } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { CodeBlock } from "@/components/ui/code";
import type { RouterOutputs } from "@/server/api/root";

export type CreatedToken = RouterOutputs["tokens"]["create"];

export function NewToken({
  created,
  onDismiss,
}: {
  created: CreatedToken;
  onDismiss: () => void;
}): ReactNode {
  const [isCopied, setIsCopied] = useState(false);
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(created.token).then(() => setIsCopied(true));

  return (
    <Card
      title={`The token for ${created.name}`}
      description="Copy it now. Only its hash is kept, so it cannot be shown again."
      actions={
        <>
          <Button
            size="sm"
            icon={isCopied ? Check : Copy}
            disabledReason={
              window.isSecureContext ? null : "Over plain HTTP, select the token and copy it yourself."
            }
            onClick={copy}
          >
            {isCopied ? "Copied" : "Copy"}
          </Button>
          <Button size="sm" variant="ghost" onClick={onDismiss}>
            Done
          </Button>
        </>
      }
    >
      <CodeBlock>{created.token}</CodeBlock>
    </Card>
  );
}
