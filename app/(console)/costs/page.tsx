export { CostsPage as default } from "@/components/costs/costs-page";
