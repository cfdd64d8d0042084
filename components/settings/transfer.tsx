"use client";

import { Download, Upload } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { useReadOnlyReason } from "@/components/client/session";
import { Button } from "@/components/ui/button";
import { download } from "@/components/ui/download";
import { MAX_FILE_BYTES } from "./file";

interface TransferProps {
  /** The settings without their secrets. */
  exported: Record<string, unknown>;
  onFile: (name: string, bytes: Uint8Array) => void;
}

export function Transfer({ exported, onFile }: TransferProps): ReactNode {
  const picker = useRef<HTMLInputElement>(null);

  async function read(input: HTMLInputElement): Promise<void> {
    const file = input.files?.[0];
    // One byte past the limit is enough to refuse a huge file without reading it.
    if (file) onFile(file.name, new Uint8Array(await file.slice(0, MAX_FILE_BYTES + 1).arrayBuffer()));
    input.value = "";
  }

  return (
    <>
      <input
        ref={picker}
        type="file"
        hidden
        aria-label="Settings file"
        onChange={(event) => read(event.target)}
      />
      <Button icon={Upload} disabledReason={useReadOnlyReason()} onClick={() => picker.current?.click()}>
        Import
      </Button>
      <Button
        icon={Download}
        onClick={() =>
          download("fleetwarden-settings.json", "application/json", `${JSON.stringify(exported, null, 2)}\n`)
        }
      >
        Export
      </Button>
    </>
  );
}
