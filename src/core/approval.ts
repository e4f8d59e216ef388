import { dirname, join } from "node:path";
import { Refusal } from "../errors.ts";
import { locateFolder } from "../host/paths.ts";
import { absolutePath, entryAt } from "../host/real-path.ts";
import type { CommandVerdict } from "../policy/commands.ts";
import { decide, type Request } from "../policy/decide.ts";
import { patternsFor } from "../policy/rules.ts";
import { startWithin } from "../text/excerpt.ts";
import { formatSize } from "../text/format.ts";
import { ask } from "./ask.ts";
import type { Intent, Tool, ToolContext } from "./tool.ts";

const DIFF_SHOWN = { threshold: 20_000, maxLines: 400 };
// Such characters can make a confirmation show other text than what would run.
const DECEPTIVE = /(?![\n\t]|\r\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Gets one call approved, by policy or by the user, and remembers why for the audit trail. */
export class Approval {
  /** Set once the call may run. */
  reason?: string;
  private readonly grantKey: string;

  private constructor(
    private readonly context: ToolContext,
    private readonly request: Request,
    private readonly intent: Intent,
  ) {
    this.grantKey = request.target ? `${request.tool}(${request.target})` : request.tool;
  }

  static async of(tool: Tool, intent: Intent, context: ToolContext): Promise<Approval> {
    const { target, widensPolicy, tier = tool.tier } = intent;
    const command = intent.command && (await judge(context, intent.command));
    return new Approval(
      context,
      { tool: tool.name, origin: context.origin, tier, command, target, widensPolicy },
      intent,
    );
  }

  /** Whether the call may run without a question. `writes` are the paths of an edit. */
  isGiven(writes = this.request.writes): boolean {
    const { policy, session } = this.context;
    this.request.writes = writes && withoutNewParents(writes);
    const standing = { autorun: session.grants.autorun, granted: session.grants.accepted.has(this.grantKey) };
    this.reason = decide(policy, this.request, standing);
    return this.reason !== undefined;
  }

  /** Asks the user, and throws unless they accept. A diff may be cut to fit; anything else is shown whole. */
  async obtain(subject: { diff: string } | { args: unknown }): Promise<void> {
    const { session, client, job, origin } = this.context;
    const { grants } = session;
    const shown = "diff" in subject ? cutDiff(subject.diff) : await this.describe(subject.args);
    // Another call's question may have been answered meanwhile.
    if (this.isGiven()) return;
    // The answer may never come where the client works in rounds, or where a job holds the question.
    const isShared = this.isOnce() && client.mostRequests === undefined && origin === "client" && !job.id;
    const earlier = isShared && grants.open.get(this.grantKey);
    if (earlier) {
      await job.offTheClock(earlier);
      if (this.isGiven()) return;
    }
    const confirming = this.confirm(shown);
    if (isShared)
      grants.open.set(
        this.grantKey,
        confirming.catch(() => {}).then(() => grants.open.delete(this.grantKey)),
      );
    await confirming;
  }

  private isOnce(): boolean {
    const { tool, tier, widensPolicy } = this.request;
    return !widensPolicy && (this.context.policy.tiers[tool] ?? tier) === "once";
  }

  private async describe(args: unknown): Promise<string> {
    const { preview, command } = this.intent;
    if (typeof preview === "function") return preview();
    if (preview !== undefined || !command) return preview ?? JSON.stringify(args, null, 1);
    const quoted = (word: string) => (/^[\w./:=@+-]+$/.test(word) ? word : JSON.stringify(word));
    const line = typeof command.line === "string" ? command.line : command.line.map(quoted).join(" ");
    return `In ${locateFolder(this.context, command.cwd).real}:\n${line}`;
  }

  private async confirm(subject: string): Promise<void> {
    const { session, origin } = this.context;
    const asker = origin === "agent" ? "a subagent's " : "";
    const extent = this.isOnce() ? ", now and for the rest of this session" : "";
    const visible = subject.replace(DECEPTIVE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
    const { action, content } = await ask(this.context, {
      message: `Allow ${asker}${this.grantKey}${extent}?\n\n${visible}`,
      fields: { autorun: { type: "boolean", title: "Stop asking for this session", default: false } },
    });
    if (action === "decline")
      throw new Refusal("The user declined this call. Do not repeat it; ask what they want instead.");
    if (action !== "accept") {
      const cause = action === "cancel" ? "the confirmation was cancelled" : "this client cannot ask for it";
      throw new Refusal(`${this.request.tool} needs the user's approval, and ${cause}. ${this.wayOut()}`);
    }
    if (this.isOnce()) session.grants.accepted.add(this.grantKey);
    if (content.autorun === true) session.grants.autorun = true;
    this.reason = "accepted by the user";
  }

  private wayOut(): string {
    const { command, widensPolicy, origin } = this.request;
    const byClient = "--approvals client if the client confirms calls itself";
    if (widensPolicy) return `No rule can allow it. The user can start toolhost with ${byClient}.`;
    if (command?.unresolved)
      return `No rule can allow it, because ${command.unresolved}. Write it out plainly, or use ${byClient}.`;
    const rule = this.grantKey.includes("(") ? `"${this.grantKey}"` : this.grantKey;
    const other = origin === "agent" ? "name that rule in the agent's allow list" : `with ${byClient}`;
    return `The user can start toolhost with --allow ${rule}, or ${other}.`;
  }
}

/** A rule that covers a file covers the folders that are made for it. */
function withoutNewParents(paths: string[]): string[] {
  const parents = new Set(paths.map((path) => dirname(path)));
  return paths.filter((path) => !parents.has(path) || entryAt(path));
}

function cutDiff(diff: string): string {
  const shown = startWithin(diff, DIFF_SHOWN);
  const rest = diff.slice(shown.length);
  if (rest.trim() === "") return diff;
  const files = (rest.match(/(?<=\n--- .*\n\+\+\+ b\/).*|(?<=\n--- a\/).*(?=\n\+\+\+ \/dev\/null)/g) ?? []).join(", ");
  return `${shown}\n[${formatSize(Buffer.byteLength(rest))} more${files && `, also changing ${files}`}]`;
}

async function judge(
  context: ToolContext,
  { line, cwd }: NonNullable<Intent["command"]>,
): Promise<CommandVerdict | undefined> {
  const { policy } = context;
  const folder = locateFolder(context, cwd).real;
  // Nothing could stop it and nothing will be asked, so the parse is spared.
  if (policy.skipPermissions && patternsFor(policy.deny, "run_command").length === 0) return undefined;
  const { judgeCommand } = await import("../policy/commands.ts");
  const exists = (path: string, via: readonly string[]) =>
    [folder, via.reduce((base, step) => absolutePath(step, base), folder)].some(
      (base) => path.length < 256 && entryAt(join(base, path)) !== undefined,
    );
  const shell = typeof line === "string" && process.platform === "win32" && (await import("../host/process/shell.ts"));
  const foreignShell = shell && (await shell.findShell()).dialect === "powershell";
  return judgeCommand(policy, { line, exists, foreignShell });
}
