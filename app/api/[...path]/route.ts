export {
  serveApi as GET,
  serveApi as POST,
  serveApi as PUT,
  serveApi as PATCH,
  serveApi as DELETE,
  serveApi as OPTIONS,
} from "@/server/api/runtime";
