"use client";

import { type ReactNode, useState } from "react";
import { UNREACHABLE } from "@/components/client/errors";
import { Logo } from "@/components/shell/logo";
import { Button } from "@/components/ui/button";
import { Code } from "@/components/ui/code";
import { Field, Input } from "@/components/ui/form";
import { ownAddress } from "./own-address";

function describeLinkError(code: string): string {
  return code === "too_many_attempts"
    ? "Too many attempts. Wait a minute, then try again."
    : "That link's token is not valid.";
}

/** Signs in. Returns null on success, and otherwise the reason for the failure. */
async function signIn(token: string): Promise<string | null> {
  try {
    const response = await fetch("/api/sign-in", {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ token: token.trim() }),
    });
    return response.ok ? null : ((await response.json()) as { message: string }).message;
  } catch {
    return UNREACHABLE;
  }
}

export function SignIn({ next, linkError }: { next: string; linkError: string | undefined }): ReactNode {
  const [error, setError] = useState(linkError ? describeLinkError(linkError) : null);
  const [busy, setBusy] = useState(false);

  async function submit(form: HTMLFormElement): Promise<void> {
    setBusy(true);
    const refusal = await signIn(String(new FormData(form).get("token")));
    if (refusal === null) return location.replace(ownAddress(next, location.origin));
    setError(refusal);
    setBusy(false);
  }

  const help = (
    <>
      Open the link that Fleetwarden printed when it started, or paste <Code>FLEETWARDEN_TOKEN</Code> or a
      named token.
    </>
  );
  return (
    <main className="flex min-h-dvh flex-col items-center justify-center gap-6 p-4 pb-[15dvh]">
      <title>Sign in · Fleetwarden</title>
      <Logo />
      {/* POST, so that a form sent before the script has loaded does not put the token in the address. */}
      <form
        method="post"
        className="flex w-full max-w-sm flex-col gap-4 rounded-xl border bg-surface p-6 shadow-sm"
        onSubmit={(event) => {
          event.preventDefault();
          submit(event.currentTarget);
        }}
      >
        <h1 className="font-semibold text-lg">Sign in</h1>
        <Field label="Token" help={help} error={error}>
          {(control) => (
            <Input {...control} name="token" type="password" autoComplete="current-password" required />
          )}
        </Field>
        <Button type="submit" variant="primary" busy={busy}>
          Sign in
        </Button>
      </form>
    </main>
  );
}
