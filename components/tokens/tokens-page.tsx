"use client";

import { useQuery } from "@tanstack/react-query";
import { Lock, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useReadOnlyReason, useSession } from "@/components/client/session";
import { trpc } from "@/components/client/trpc";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Page } from "@/components/ui/page";
import { Empty, Loaded } from "@/components/ui/states";
import { CreateTokenDialog } from "./create-token-dialog";
import { type CreatedToken, NewToken } from "./new-token";
import { TokenTable } from "./token-table";

export function TokensPage(): ReactNode {
  const readOnlyReason = useReadOnlyReason();
  const isOperator = useSession()?.role === "operator";
  const tokens = useQuery(trpc.tokens.list.queryOptions(undefined, { enabled: isOperator }));
  const [isCreating, setIsCreating] = useState(false);
  const [created, setCreated] = useState<CreatedToken | null>(null);

  return (
    <Page
      title="Tokens"
      description="Give each person and script a token of their own. The ledger then says who acted, and you can revoke one without changing the rest."
      actions={
        <Button
          variant="primary"
          icon={Plus}
          disabledReason={readOnlyReason}
          onClick={() => setIsCreating(true)}
        >
          New token
        </Button>
      }
    >
      {created && <NewToken key={created.name} created={created} onDismiss={() => setCreated(null)} />}
      <Card flush>
        {readOnlyReason ? (
          <Empty title="Only an operator can see the tokens" icon={Lock}>
            {readOnlyReason}
          </Empty>
        ) : (
          <Loaded query={tokens}>{(data) => <TokenTable tokens={data.tokens} />}</Loaded>
        )}
      </Card>
      {isCreating && <CreateTokenDialog onCreated={setCreated} onClose={() => setIsCreating(false)} />}
    </Page>
  );
}
