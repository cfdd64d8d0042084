"use client";

import { FolderOpen } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Button } from "@/components/ui/button";
import { Field, Textarea } from "@/components/ui/form";

/** The API takes 1 MB in all, and the two replies travel together, quoted. */
const MAX_FILE_BYTES = 800_000;

interface SavedReplyFieldProps {
  route: string;
  value: string;
  onChange: (value: string) => void;
}

/** One of vast-manager's replies, pasted or opened from a file. */
export function SavedReplyField({ route, value, onChange }: SavedReplyFieldProps): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  const [error, setError] = useState<string | null>(null);

  async function open(file: File): Promise<void> {
    const fits = file.size <= MAX_FILE_BYTES;
    setError(
      fits
        ? null
        : `${file.name} is over ${MAX_FILE_BYTES / 1_000} kB. Remove all but the newest of its killed entries.`,
    );
    if (!fits) return;
    try {
      // The decoder is large, so it is loaded only when a file is opened.
      const { decodeFile } = await import("@/server/core/encoding");
      onChange(decodeFile(new Uint8Array(await file.arrayBuffer())));
    } catch (cause) {
      setError(`Cannot read ${file.name}. ${(cause as Error).message}`);
    }
  }

  return (
    <div className="relative min-w-0">
      <Field label={`The ${route} reply`} error={error}>
        {(control) => (
          <Textarea
            {...control}
            rows={4}
            spellCheck={false}
            placeholder={`curl http://127.0.0.1:1235${route}`}
            className="font-mono sm:text-xs"
            value={value}
            onChange={(event) => onChange(event.target.value)}
          />
        )}
      </Field>
      <Button
        variant="ghost"
        size="sm"
        icon={FolderOpen}
        className="absolute -top-1 right-0 h-6.5"
        onClick={() => picker.current?.click()}
      >
        Open a file
      </Button>
      <input
        ref={picker}
        type="file"
        hidden
        onChange={async ({ target }) => {
          const [file] = target.files ?? [];
          if (file) await open(file);
          // Clear the input, or choosing the same file again would fire no change event.
          target.value = "";
        }}
      />
    </div>
  );
}
