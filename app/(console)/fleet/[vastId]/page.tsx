export { InstancePage as default } from "@/components/instance/instance-page";
