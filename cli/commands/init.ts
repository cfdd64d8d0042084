import { Command } from "commander";
import type { InitOptions } from "../init/run";

export const initCommand = new Command("init")
  .description("answer a few questions, test the answers, and write .env and a settings file")
  .option("--queue-kind <kind>", "bullmq, celery, rq, rabbitmq, sql, curio, prometheus or http")
  .option("--queue-url <address>", "the queue's address, if its variable is not set")
  .option("--queue-names <names>", "the queues to serve, with commas between; by default all")
  .option("--queue-query <query>", "for sql and prometheus: the query that counts the jobs that wait")
  .option("--image <name>", "the Docker image of your worker")
  .option("--worker-command <command>", "the command that runs it")
  .option("--gpu-memory <gigabytes>", "the GPU memory that a job needs")
  .option("--job-minutes <minutes>", "how long a job takes")
  .option("--wait-minutes <minutes>", "how long a job may wait")
  .option("--dollars-per-day <dollars>", "the most to spend in a day")
  .option("--file <path>", "the settings file to write", "fleetwarden.yaml")
  .option("-y, --yes", "ask nothing, and take the suggested answer where no flag gives one")
  .option("--force", "replace the settings file, and change .env, without asking")
  .option("--skip-tests", "call neither the queue nor vast.ai")
  .addHelpText("after", "\nvast.ai's key has no flag, since others could see it there. Set VAST_API_KEY.")
  .action(async (options: InitOptions) => {
    const { init } = await import("../init/run");
    if (!(await init(options))) return;
    const { startCommand } = await import("./start");
    await startCommand.parseAsync(["--rehearse", "--yes", "--settings", options.file], { from: "user" });
  });
