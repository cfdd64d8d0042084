import type { ReactNode } from "react";
import { useWorkload } from "@/components/client/workload";
import { Badge } from "@/components/ui/badge";
import { LOOKS, type Look } from "./map";

type Looks = typeof LOOKS;

export function Status<Of extends keyof Looks>({ of, is }: { of: Of; is: keyof Looks[Of] }): ReactNode {
  const { tone, icon, word } = LOOKS[of][is] as Look;
  return (
    <Badge tone={tone} icon={icon}>
      {of === "instance" ? <StageWord state={is as keyof Looks["instance"]} /> : word}
    </Badge>
  );
}

export function StageWord({ state }: { state: keyof Looks["instance"] }): ReactNode {
  const { preparing } = useWorkload();
  return state === "parameters" ? preparing : LOOKS.instance[state].word;
}
