export { GoLivePage as default } from "@/components/go-live/go-live-page";
