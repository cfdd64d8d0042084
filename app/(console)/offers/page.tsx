export { OffersPage as default } from "@/components/offers/offers-page";
