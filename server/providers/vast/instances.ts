import { z } from "zod";
import { type CreateRequest, ProviderError, type ProviderInstance } from "../types";
import { id, quantity } from "./fields";
import { instanceRowSchema, toInstance } from "./instance-row";
import { pageRows, pageToken, readAllPages } from "./pages";
import type { Call, Transport } from "./transport";

/** The most that vast.ai puts on a page. */
export const INSTANCES_PER_PAGE = 25;

// A row without an id fails its whole page, because we cannot tell which instance it was.
const pageSchema = z.object({
  instances: pageRows(instanceRowSchema),
  total_instances: quantity,
  next_token: pageToken,
});
const showSchema = z.object({ instances: instanceRowSchema.nullable() });
const createdSchema = z.object({ new_contract: id });

export async function listInstances(transport: Transport): Promise<ProviderInstance[]> {
  const query = { limit: INSTANCES_PER_PAGE, order_by: [{ col: "id", dir: "asc" }], select_filters: {} };
  const call: Call = { endpoint: "list", method: "GET", path: "/v1/instances/", query };
  const pages = await readAllPages(transport, call, pageSchema, (page) => page.instances.length);

  const rows = new Map(pages.flatMap((page) => page.instances).map((row) => [row.id, row]));
  // Instances may come and go between pages, but reading fewer than every page's total means that some are missing.
  const promised = Math.min(...pages.map((page) => page.total_instances ?? 0));
  if (rows.size < promised) {
    throw new ProviderError("unclear", `vast.ai listed only ${rows.size} of its ${promised} instances`);
  }
  return [...rows.values()].map((row) => toInstance(row, transport.redact));
}

export async function showInstance(transport: Transport, vastId: number): Promise<ProviderInstance | null> {
  const call: Call = {
    endpoint: "show",
    method: "GET",
    path: `/v0/instances/${vastId}/`,
    query: { owner: "me" },
  };
  const row = (await unlessGone(transport.call(call, showSchema)))?.instances;
  return row ? toInstance(row, transport.redact) : null;
}

export async function createInstance(
  transport: Transport,
  request: CreateRequest,
  beforeSend: () => Promise<void>,
): Promise<number> {
  const { login } = request;
  const body = {
    client_id: "me",
    image: request.image,
    image_login: login && `-u ${login.user} -p ${login.token} ${login.registry}`,
    label: request.label,
    disk: request.diskGb,
    price: request.bidDollarsPerHour,
    env: request.env,
    onstart: request.onstart,
    // Spelt as vast.ai's own client spells it: direct SSH, with the proxy as well.
    runtype: "ssh_direc ssh_proxy",
    // Otherwise, losing the race for the GPU leaves a stopped instance that bills for its disk.
    cancel_unavail: true,
  };
  const call: Call = {
    endpoint: "create",
    method: "PUT",
    path: `/v0/asks/${request.offerId}/`,
    body,
    beforeSend,
  };
  const reply = await transport.send(call);
  // An id means that the instance exists and bills, whatever else the reply says.
  const created =
    createdSchema.safeParse(reply.json).data ?? (await transport.read(call, reply, createdSchema));
  return created.new_contract;
}

/** Null when vast.ai says that it has no such instance. */
export async function unlessGone<T>(answer: Promise<T>): Promise<T | null> {
  try {
    return await answer;
  } catch (error) {
    if (error instanceof ProviderError && error.code === "no_such_instance") return null;
    throw error;
  }
}
