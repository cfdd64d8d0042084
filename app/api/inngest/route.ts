export { serveApi as GET, serveApi as POST, serveApi as PUT } from "@/server/api/runtime";
