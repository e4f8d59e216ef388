import assert from "node:assert/strict";
import { installModel, modelFolder } from "../lib/embedding-model.mjs";
import { seeded, word } from "../lib/inputs.mjs";
import { figure } from "../lib/report.mjs";
import { includes, size, times, workload } from "./workload.mjs";

const phrase = (seed, length = 12) => {
  const random = seeded(seed);
  return `${times(length, () => word(random)).join(" ")} ${seed}`;
};

/** Beside `count` things, each made by one call. */
const among = (things, maker, argsFor, common) => (tool, options) => (count) =>
  workload(tool, `${figure(count)} ${things}`, {
    async fill(server) {
      for (let number = 1; number <= count; number++) await server.call(maker, argsFor(number));
      await common?.settle?.(server);
    },
    ...common,
    ...options,
  });

const amongTasks = among("tasks", "create_task", (number) => ({
  title: phrase(number, 5),
  description: phrase(number, 30),
  depends_on: number > 1 ? [`task-${number - 1}`] : [],
}));

export const createTask = amongTasks("create_task", { args: { title: "One more" }, check: includes("Created task-") });
export const listTasks = amongTasks("list_tasks", { check: includes(phrase(1, 5)) });
export const exportTasks = amongTasks("export_tasks", { check: includes(phrase(1, 5)) });
export const completeTask = amongTasks("complete_task", {
  before: (_, server) => server.call("update_task", { id: "task-1", status: "pending" }),
  args: { id: "task-1" },
  check: includes("task-1 (done"),
});
export const updateTask = amongTasks("update_task", {
  args: ({ turn }) => ({ id: "task-9", title: `Turn ${turn}`, depends_on: ["task-1"] }),
  check: (answer, { turn }) => assert.ok(answer.endsWith(`waits for task-1) Turn ${turn}`)),
});

export const todoWrite = (count) =>
  workload("todo_write", `${count} items`, {
    args: { todos: times(count, (number) => ({ content: phrase(number, 6), status: "pending" })) },
    check: includes(phrase(count - 1, 6)),
  });

const amongMemories = among("memories", "memory_store", (number) => ({ text: phrase(number) }), {
  install: installModel,
  prepare: () => ({ toolhost: { config: { memory: { modelFolder } } } }),
  async settle(server) {
    while (/keywords only\. Still/.test(await server.call("memory_search", { query: "anything" })));
  },
});

export const storeMemory = amongMemories("memory_store", {
  args: ({ turn }) => ({ text: phrase(1e6 + turn) }),
  check: includes("mem-"),
});

export const searchMemory = amongMemories("memory_search", {
  args: { query: phrase(7) },
  check: (answer) => assert.ok(answer.includes(phrase(7)) && !answer.includes("keywords only")),
});

export const forgetMemory = amongMemories("memory_forget", {
  before: async ({ turn }, server) => ({
    id: /mem-\d+/.exec(await server.call("memory_store", { text: phrase(1e6 + turn) }))[0],
  }),
  args: ({ id }) => ({ id }),
  check: (answer, { id }) => assert.ok(answer.includes(id)),
});

export const saveNote = (bytes) =>
  workload("save_memory", size(bytes), {
    args: ({ turn }) => ({ name: "notes", content: `${turn} ${phrase(1, bytes).slice(0, bytes - 10)}` }),
    check: includes("notes"),
  });

const amongSchedules = among("schedules", "schedule", (number) => ({
  ...{ action: "add", when: `${number % 60} 3 29 2 *` },
  command: `echo ${number}`,
}));

export const listSchedules = amongSchedules("schedule", { args: { action: "list" }, check: includes("echo 1") });
