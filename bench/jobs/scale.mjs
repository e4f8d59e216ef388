import { VIAS } from "../lib/servers.mjs";
import * as agents from "../workloads/agents.mjs";
import * as code from "../workloads/code.mjs";
import * as files from "../workloads/files.mjs";
import * as git from "../workloads/git.mjs";
import * as questions from "../workloads/questions.mjs";
import * as search from "../workloads/search.mjs";
import * as services from "../workloads/services.mjs";
import * as shell from "../workloads/shell.mjs";
import * as stores from "../workloads/stores.mjs";
import * as tailnet from "../workloads/tailnet.mjs";
import * as text from "../workloads/text.mjs";

/** Each of the workloads at its usual size, and at ten times that. */
const at = (usual, ...workloads) => workloads.flatMap((sized) => [sized(usual), sized(10 * usual)]);

const EVERY_TOOL = [
  at(21_000, files.readFile, files.writeFile, files.editFile),
  code.readDocument("libreoffice.pdf", "a PDF of two pages", "Rain is due."),
  code.readDocument("libreoffice.xlsx", "a workbook of three sheets", "[=A4+B4]"),
  at(5, files.readFiles, files.undo, files.batchEdit, files.createPatch, files.applyPatch),
  at(100, files.listDirectory),
  at(2, files.createDirectory),
  at(20, files.moveFolder, files.deleteFolder),
  at(25_000, search.glob, search.globAll, search.grepRare, search.grepCommon, search.countCommon),
  at(21_000, code.outlineFile),
  at(10, code.outlineFolder),
  at(1000, shell.runCommand),
  at(100, shell.jobOutput, shell.jobInput),
  at(2, shell.jobKill),
  at(100, code.node, code.python, code.bash),
  code.environment(),
  at(2000, git.status, git.diff, git.commitAll, git.checkout, git.stash, git.push, git.pull),
  at(10, git.log, git.show, git.branches, services.github),
  at(150_000, services.fetchPage),
  at(2, services.webSearch),
  at(100, stores.storeMemory, stores.searchMemory, stores.forgetMemory),
  at(2000, stores.saveNote),
  at(20, stores.createTask, stores.listTasks, stores.updateTask, stores.completeTask, stores.exportTasks),
  at(10, stores.todoWrite),
  at(5, stores.listSchedules),
  at(200, questions.askUser),
  at(3, questions.askQuestions, questions.submitPlan),
  at(2, agents.spawnAgent, agents.explore, agents.team, agents.teamContext),
  at(2000, text.think, text.encodeBase64, text.decodeBase64, text.encodeUrl, text.decodeUrl, text.decodeJwt),
  at(12e6, text.hashFile),
  at(10, text.guids, text.getUsage, text.resetUsage),
  at(2000, services.readClipboard, services.writeClipboard),
  at(2, tailnet.status, tailnet.machines, tailnet.inventory, tailnet.probe),
  at(20, services.configureTailscale),
  at(21_000, services.relay),
].flat();

const EXTREMES = [
  files.editFile(50e6),
  files.failedEdit(5e6),
  files.applyPatch(1000),
  files.undo(1000),
  shell.runCommand(10_000_000),
];

const timed = (table, runs) => (workload) => ({
  ...{ group: "scale", table, runs },
  ...workload,
  vias: VIAS.filter((via) => via !== "cli" || !workload.needsSession),
  contenders: { toolhost: workload.call, ...(workload.bare && { bare: workload.bare }) },
  fill: { toolhost: workload.fill },
  // A bare program has its own words, and fails the job by its exit code.
  check: (answer, input) => input.contender === "bare" || workload.check(answer, input),
});

export const jobs = [
  ...EVERY_TOOL.map(timed("Every tool, at its usual size and at ten times that (ms)", 21)),
  ...EXTREMES.map(timed("The largest inputs (ms)", 5)),
];
