export { serveApi as GET } from "@/server/api/runtime";
