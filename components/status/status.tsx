import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { LOOKS, type Look } from "./map";

type Looks = typeof LOOKS;

export function Status<Of extends keyof Looks>({ of, is }: { of: Of; is: keyof Looks[Of] }): ReactNode {
  const { tone, icon, word } = LOOKS[of][is] as Look;
  return (
    <Badge tone={tone} icon={icon}>
      {word}
    </Badge>
  );
}
