"use client";

import { createContext, type ReactNode, useContext, useState } from "react";

type Render = (close: () => void) => ReactNode;

const OpenDialog = createContext<(render: Render) => void>(() => {});

/** Holds the open dialog above the page, so that it keeps what was typed when live data removes its button. */
export function DialogHost({ children }: { children: ReactNode }): ReactNode {
  const [open, setOpen] = useState<{ render: Render } | null>(null);
  const [show] = useState(() => (render: Render) => setOpen({ render }));
  return (
    <OpenDialog value={show}>
      {children}
      {open?.render(() => setOpen(null))}
    </OpenDialog>
  );
}

export function useDialog(): (render: Render) => void {
  return useContext(OpenDialog);
}
