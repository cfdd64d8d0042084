"use client";

import { useMutation } from "@tanstack/react-query";
import { Ban, Bot, Eye, KeyRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { trpc } from "@/components/client/trpc";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Empty } from "@/components/ui/states";
import { type Column, Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { RouterOutputs } from "@/server/api/root";

type Token = RouterOutputs["tokens"]["list"]["tokens"][number];

const COLUMNS: Column<Token>[] = [
  {
    header: "Name",
    cell: (token) => <span className="wrap-anywhere font-medium">{token.name}</span>,
    sortBy: (token) => token.name.toLowerCase(),
  },
  { header: "Access", cell: (token) => <Access token={token} /> },
  {
    header: "Last used",
    cell: (token) =>
      token.last_used_at ? <Time at={token.last_used_at} /> : <span className="text-subtle">Never</span>,
    sortBy: (token) => token.last_used_at,
    from: "sm",
  },
  {
    header: "Created",
    cell: (token) => <Time at={token.created_at} />,
    sortBy: (token) => token.created_at,
    from: "md",
  },
  { header: "Created by", cell: (token) => token.created_by, from: "lg" },
  {
    header: "Actions",
    hideHeader: true,
    numeric: true,
    cell: (token) => (token.revoked_at ? <Time at={token.revoked_at} /> : <RevokeButton token={token} />),
  },
];

export function TokenTable({ tokens }: { tokens: Token[] }): ReactNode {
  const empty = (
    <Empty title="No named tokens" icon={KeyRound}>
      Until there is one, everything is done with the operator's own token. Prometheus needs only a read-only
      one.
    </Empty>
  );
  return <Table label="Tokens" rows={tokens} columns={COLUMNS} rowId={(token) => token.id} empty={empty} />;
}

function Access({ token }: { token: Token }): ReactNode {
  if (token.revoked_at) return <Badge icon={Ban}>Revoked</Badge>;
  if (token.role === "mcp")
    return (
      <Badge tone="info" icon={Bot}>
        MCP only
      </Badge>
    );
  return token.role === "operator" ? (
    <Badge tone="accent" icon={KeyRound}>
      Operator
    </Badge>
  ) : (
    <Badge tone="info" icon={Eye}>
      Read-only
    </Badge>
  );
}

function RevokeButton({ token }: { token: Token }): ReactNode {
  const [isAsking, setIsAsking] = useState(false);
  const revoke = useMutation(trpc.tokens.revoke.mutationOptions({ onSuccess: () => setIsAsking(false) }));
  return (
    <>
      <Button size="sm" aria-label={`Revoke ${token.name}`} onClick={() => setIsAsking(true)}>
        Revoke
      </Button>
      {isAsking && (
        <ConfirmDialog
          title={`Revoke the token ${token.name}?`}
          description="It stops working at once, and whoever signed in with it is signed out. This cannot be undone."
          confirmLabel="Revoke"
          danger
          busy={revoke.isPending}
          onConfirm={() => revoke.mutate({ id: token.id })}
          onClose={() => setIsAsking(false)}
        />
      )}
    </>
  );
}
