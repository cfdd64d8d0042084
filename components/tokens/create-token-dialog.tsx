"use client";

import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { describeFailure } from "@/components/client/errors";
import { trpc } from "@/components/client/trpc";
import { ConfirmDialog } from "@/components/ui/confirm-dialog";
import { Field, Input, Select } from "@/components/ui/form";
import type { Role } from "@/server/api/types";
import type { CreatedToken } from "./new-token";

const ROLE_HELP: Record<Role, string> = {
  read_only: "Sees every page and the metrics, and changes nothing.",
  mcp: "For an assistant. It gets the agent's tools, under the agent's rules, and cannot approve or sign in.",
  operator: "Can do all that you can: spend, destroy, change settings and make more tokens.",
};

interface CreateTokenDialogProps {
  onCreated: (created: CreatedToken) => void;
  onClose: () => void;
}

export function CreateTokenDialog({ onCreated, onClose }: CreateTokenDialogProps): ReactNode {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("read_only");
  const create = useMutation(
    trpc.tokens.create.mutationOptions({
      meta: { quiet: true },
      onSuccess(created) {
        onCreated(created);
        onClose();
      },
    }),
  );

  return (
    <ConfirmDialog
      title="New token"
      description="Give each person, script and assistant a token of its own."
      confirmLabel="Create"
      busy={create.isPending}
      onConfirm={() => create.mutate({ name, role })}
      onClose={onClose}
    >
      <Field
        label="Name"
        help="Shown in the ledger beside what it does."
        error={create.error && describeFailure(create.error)}
      >
        {(control) => (
          <Input
            {...control}
            required
            maxLength={40}
            placeholder="prometheus"
            value={name}
            onChange={(event) => setName(event.target.value)}
          />
        )}
      </Field>
      <Field label="Access" help={ROLE_HELP[role]}>
        {(control) => (
          <Select {...control} value={role} onChange={(event) => setRole(event.target.value as Role)}>
            <option value="read_only">Read-only</option>
            <option value="mcp">MCP only</option>
            <option value="operator">Operator</option>
          </Select>
        )}
      </Field>
    </ConfirmDialog>
  );
}
