export { ActivityPage as default } from "@/components/actions/activity-page";
