export { serveApi as GET, serveApi as POST } from "@/server/api/runtime";
