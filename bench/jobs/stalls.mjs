import { stallJob } from "../lib/stalls.mjs";
import * as agents from "../workloads/agents.mjs";
import * as code from "../workloads/code.mjs";
import * as files from "../workloads/files.mjs";
import * as git from "../workloads/git.mjs";
import * as search from "../workloads/search.mjs";
import * as services from "../workloads/services.mjs";
import * as shell from "../workloads/shell.mjs";
import * as stores from "../workloads/stores.mjs";
import * as text from "../workloads/text.mjs";

export const jobs = [
  files.readLogEnd(3_000_000),
  files.readFiles(100),
  files.listDirectory(10_000),
  files.writeFile(1e6),
  files.writeFile(10e6),
  files.editFile(50e6),
  files.failedEdit(5e6),
  files.applyPatch(1000),
  files.batchEdit(1000),
  files.undo(1000),
  files.moveFolder(2000, true),
  files.deleteFolder(10_000),
  search.globAll(250_000),
  search.grepRare(250_000),
  search.countCommon(250_000),
  code.outlineFile(5e6),
  code.environment(),
  shell.runCommand(10_000_000),
  git.commitAll(20_000),
  git.log(10_000),
  git.show(10_000),
  services.fetchPage(4e6),
  services.relay(2e6),
  stores.searchMemory(1000),
  stores.exportTasks(2000),
  text.decodeBase64(700_000),
  text.hashFile(120e6),
  agents.team(10),
].map(stallJob);
