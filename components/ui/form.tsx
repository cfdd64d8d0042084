"use client";

import { ChevronDown, CircleAlert, Search } from "lucide-react";
import { Switch as RadixSwitch } from "radix-ui";
import { type ComponentProps, type ReactNode, useId } from "react";
import { cn } from "./cn";

// The text is 16 px on a phone, because Safari zooms in on a field with smaller text.
const CONTROL =
  "w-full min-w-0 rounded-md border border-line-strong bg-surface px-2.5 text-base shadow-xs placeholder:text-subtle focus-visible:outline-offset-0 aria-invalid:border-bad sm:text-sm";

export function Input({ className, ...props }: ComponentProps<"input">): ReactNode {
  return <input {...props} className={cn(CONTROL, "h-9", className)} />;
}

export function Textarea({ className, ...props }: ComponentProps<"textarea">): ReactNode {
  return <textarea rows={3} {...props} className={cn(CONTROL, "block py-2", className)} />;
}

/** The browser's own list, which phones and screen readers handle best. */
export function Select({ className, ...props }: ComponentProps<"select">): ReactNode {
  return (
    <span className={cn("relative block min-w-0", className)}>
      <select {...props} className={cn(CONTROL, "h-9 appearance-none pr-7")} />
      <ChevronDown className="pointer-events-none absolute top-2.5 right-2 size-4 text-subtle" />
    </span>
  );
}

interface SearchBoxProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  className?: string;
}

export function SearchBox({ label, value, onChange, className }: SearchBoxProps): ReactNode {
  return (
    <span className={cn("relative block w-full sm:w-64", className)}>
      <Search className="pointer-events-none absolute top-2.5 left-2.5 size-4 text-subtle" />
      <Input
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={200}
        value={value}
        onChange={(event) => onChange(event.target.value)}
        className="pl-8"
      />
    </span>
  );
}

/** With its `label` beside it, or alone with an `aria-label`. */
export function Checkbox({ label, ...props }: ComponentProps<"input"> & { label?: string }): ReactNode {
  const box = "block size-4 shrink-0 cursor-pointer accent-primary";
  if (!label) return <input type="checkbox" {...props} className={box} />;
  return (
    <label className="flex cursor-pointer items-center gap-2 text-[13px]">
      <input type="checkbox" {...props} className={box} />
      {label}
    </label>
  );
}

export function Switch(props: ComponentProps<typeof RadixSwitch.Root>): ReactNode {
  return (
    <RadixSwitch.Root
      {...props}
      className="flex h-6 w-10 shrink-0 items-center rounded-full bg-line-strong p-0.5 transition-colors data-[state=checked]:bg-primary"
    >
      <RadixSwitch.Thumb className="size-5 rounded-full bg-white shadow-sm transition-transform data-[state=checked]:translate-x-4" />
    </RadixSwitch.Root>
  );
}

/** What ties a control to its label, help and error. */
export interface ControlProps {
  id: string;
  "aria-describedby": string;
  "aria-invalid": boolean;
}

interface FieldProps {
  label: string;
  help?: ReactNode;
  error?: string | null;
  className?: string;
  children: (control: ControlProps) => ReactNode;
}

export function Field({ label, help, error, className, children }: FieldProps): ReactNode {
  const id = useId();
  return (
    <div className={cn("min-w-0", className)}>
      <label htmlFor={id} className="mb-1.5 block font-medium text-[13px]">
        {label}
      </label>
      {children({ id, "aria-describedby": `${id}-about`, "aria-invalid": Boolean(error) })}
      <div id={`${id}-about`}>
        {error && <FieldError>{error}</FieldError>}
        {help && <p className="mt-1.5 text-subtle text-xs">{help}</p>}
      </div>
    </div>
  );
}

export function FieldError({ children }: { children: ReactNode }): ReactNode {
  return (
    <p role="alert" className="mt-1.5 flex gap-1.5 text-[13px] text-bad">
      <CircleAlert className="mt-0.5 size-3.5 shrink-0" />
      <span className="min-w-0">{children}</span>
    </p>
  );
}
