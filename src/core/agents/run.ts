import { setMaxListeners } from "node:events";
import { ToolError } from "../../errors.ts";
import { keyOf } from "../../host/models/key.ts";
import type { Chat, ChatOptions, Reply } from "../../host/models/model.ts";
import { loadHttpClient } from "../../host/network/load-client.ts";
import { listSome } from "../../text/format.ts";
import { MODEL_EXAMPLES } from "../config/agents.ts";
import type { Scope } from "../scope.ts";
import type { ToolContext, ToolResult } from "../tool.ts";
import type { Assignment, Outcome } from "./agent.ts";
import type { Board } from "./board.ts";
import { samplingChat } from "./sampling.ts";

const NO_MODEL = `No model is configured, and this client offers no sampling. ${MODEL_EXAMPLES}`;

/** The scope of a call that a subagent may have made. */
export interface AgentScope extends Scope {
  run?: Run;
  /** Of the team that the subagent belongs to. */
  board?: Board;
}

/** Names the model that subagents would run on, or throws when there is none. */
export function requireModel({ config: { model }, client }: Scope): string {
  if (model) keyOf(model);
  else if (!client.sampling) throw new ToolError(NO_MODEL);
  return model?.name ?? "the client's model";
}

/** What all the agents of one call share, at any depth: its bounds, and what its caller must hear of. */
export class Run {
  readonly signal: AbortSignal;
  private readonly deadline = new AbortController();
  private readonly changes: string[] = [];
  private readonly unapproved = new Set<string>();
  private tokens = 0;

  private constructor(private readonly context: ToolContext) {
    this.signal = AbortSignal.any([context.signal, this.deadline.signal]);
    setMaxListeners(Infinity, this.signal);
  }

  /** Does a call's work in the run that it belongs to, or in a new one. */
  static async of(context: ToolContext & AgentScope, work: (run: Run) => Promise<ToolResult>): Promise<ToolResult> {
    if (context.run) return work(context.run);
    const run = new Run(context);
    const { timeoutSeconds } = context.config.agents;
    const reason = new ToolError(`Stopped at the limit of ${timeoutSeconds} s (agents.timeoutSeconds).`);
    const timer = setTimeout(() => run.deadline.abort(reason), timeoutSeconds * 1000);
    const result = await work(run).finally(() => clearTimeout(timer));
    return { ...result, note: [result.note, ...run.remarks()].filter(Boolean).join(" ") };
  }

  get tokensLeft(): number {
    return this.context.config.agents.maxTokens - this.tokens;
  }

  /** Loaded late, since the loop reads the catalogue, which the build makes from the declarations that import this. */
  async assign(parent: AgentScope, assignment: Assignment): Promise<Outcome> {
    return (await import("./agent.ts")).runAgent(parent, this, assignment);
  }

  report(activity: string): void {
    this.context.job.report(activity);
  }

  async openChat(options: Omit<ChatOptions, "signal">): Promise<Chat> {
    const { config, client } = this.context;
    const full = { ...options, signal: this.signal };
    if (!config.model) return samplingChat(client, full);
    await loadHttpClient();
    return (await import("../../host/models/provider.ts")).providerChat(config.model, full);
  }

  /** `tokens` count against the bound, and may be an estimate. The session's usage gets only what was reported. */
  charge({ model, usage }: Reply, tokens: number): void {
    this.tokens += tokens;
    const { modelUsage } = this.context.session;
    const total = modelUsage.get(model) ?? { requests: 0, inputTokens: 0, outputTokens: 0, unreported: 0 };
    modelUsage.set(model, total);
    total.requests++;
    total.unreported += usage ? 0 : 1;
    total.inputTokens += usage?.inputTokens ?? 0;
    total.outputTokens += usage?.outputTokens ?? 0;
    if (usage?.cost !== undefined) total.cost = (total.cost ?? 0) + usage.cost;
  }

  /** Keeps what a model might leave out of its answer. For the results of tools that can change something. */
  noteChange({ changeId }: ToolResult): void {
    if (changeId) this.changes.push(changeId);
  }

  noteRefusal(tool: string, { text, isError }: ToolResult): void {
    if (isError && text.startsWith(`${tool} needs the user's approval`)) this.unapproved.add(tool);
  }

  private remarks(): string[] {
    const jobs = [...this.context.session.jobs].filter(
      ([, job]) => job.run === this && !job.result && !job.signal.aborted,
    );
    const lists = {
      "Changes:": this.changes,
      "Still running:": jobs.map(([id]) => id),
      "Refused for want of approval, which the allow argument can give:": [...this.unapproved],
    };
    return Object.entries(lists).flatMap(([label, items]) =>
      items.length > 0 ? `${label} ${listSome(items, 30)}.` : [],
    );
  }
}
