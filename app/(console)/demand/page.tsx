export { DemandPage as default } from "@/components/demand/demand-page";
