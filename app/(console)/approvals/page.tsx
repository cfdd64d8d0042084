export { ApprovalsPage as default } from "@/components/actions/approvals-page";
