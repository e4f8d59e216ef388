// The user answers at once, so the time is that of one question's way there and back.
import { sourceText } from "../lib/inputs.mjs";
import { includes, size, times, workload } from "./workload.mjs";

const answering = (form) => ({ needsSession: true, prepare: () => ({ toolhost: { form } }) });

export const askUser = (bytes) =>
  workload("ask_user", size(bytes), {
    ...answering({ answer: "SQLite" }),
    args: { question: sourceText(bytes).slice(0, bytes) },
    check: includes("answered: SQLite"),
  });

export const askQuestions = (count) =>
  workload("ask_questions", `${count} questions`, {
    ...answering({ key0: "First" }),
    args: { title: "Setup", questions: times(count, (at) => ({ key: `key${at}`, prompt: `What is part ${at}?` })) },
    check: includes('"key0":"First"'),
  });

export const submitPlan = (count) =>
  workload("submit_plan", `${count} steps`, {
    ...answering({ decision: "accept" }),
    args: {
      summary: "Do it",
      steps: times(count, (at) => ({ description: `Step ${at}`, depends_on: at ? [at] : [] })),
    },
    check: includes("The plan is accepted"),
  });
