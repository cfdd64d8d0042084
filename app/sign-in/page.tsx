import type { ReactNode } from "react";
import { SignIn } from "@/components/sign-in/sign-in";

export default async function SignInPage(props: {
  searchParams: Promise<{ next?: string | string[]; error?: string | string[] }>;
}): Promise<ReactNode> {
  const { next = "/", error } = await props.searchParams;
  return <SignIn next={String(next)} linkError={error && String(error)} />;
}
