"use client";

import { cva, type VariantProps } from "class-variance-authority";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { cn } from "./cn";
import { Tooltip } from "./tooltip";

/** The button's classes, which can also make a link look like a button. */
export const buttonClass = cva(
  "inline-flex shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md font-medium transition-colors aria-disabled:cursor-not-allowed aria-disabled:opacity-50 [&_svg]:size-4 [&_svg]:shrink-0",
  {
    variants: {
      variant: {
        primary: "bg-primary text-on-primary shadow-xs hover:bg-primary/90",
        secondary: "border border-line-strong bg-surface text-ink shadow-xs hover:bg-muted",
        ghost: "text-subtle hover:bg-muted hover:text-ink",
        danger: "border border-bad/40 bg-surface text-bad shadow-xs hover:bg-bad-soft",
      },
      size: { md: "h-9 px-3 text-sm", sm: "h-8 px-2.5 text-[13px] [&_svg]:size-3.5", icon: "size-8" },
    },
    defaultVariants: { variant: "secondary", size: "md" },
  },
);

export interface ButtonProps
  extends Omit<ComponentProps<"button">, "disabled">,
    VariantProps<typeof buttonClass> {
  icon?: LucideIcon;
  /** While true, the button shows a spinner and ignores clicks. */
  busy?: boolean;
  /** Disables the button and says why. It stays focusable, so that the keyboard can reach the reason. */
  disabledReason?: string | null | false;
}

export function Button({
  variant,
  size,
  icon: Icon,
  busy = false,
  disabledReason,
  className,
  children,
  onClick,
  ...props
}: ButtonProps): ReactNode {
  const inert = busy || Boolean(disabledReason);
  const button = (
    <button
      type="button"
      {...props}
      aria-disabled={inert || undefined}
      onClick={inert ? (event) => event.preventDefault() : onClick}
      className={cn(buttonClass({ variant, size }), className)}
    >
      {busy ? <LoaderCircle className="motion-safe:animate-spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
  return disabledReason ? <Tooltip text={disabledReason}>{button}</Tooltip> : button;
}
