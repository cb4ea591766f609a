// The REST API's answers, as docs/dashboard.md describes them. Times are RFC 3339 strings.

export type State = "ready" | "in_progress" | "blocked" | "on_hold" | "closed";
export type Topic = "tasks" | "ledger" | "other" | "inbox";
export type Need = "review" | "answer" | "approval" | "help";
export type InboxKind = Need | "landed";

/** Every cost has these four fields. */
export interface Money {
  /** The part that has a price. Null if nothing is on record. */
  cost_usd: number | null;
  tokens: number;
  /** Some of the tokens have no price. */
  unpriced: boolean;
  /** Some of the work recorded no usage. */
  unknown: boolean;
}

export interface Brief {
  id: string;
  title: string;
  priority: number;
  /** An epic has no state. */
  state: State | null;
  is_closed: boolean;
  unblocks: number;
}

export interface Card extends Brief, Money {
  type: string;
  epic: string | null;
  labels: string[];
  /** The first ten. */
  waits_for: string[];
  /** Only on the board. */
  waits_for_total?: number;
  waiting_for: Need | null;
  assignee: string | null;
  due: string | null;
  overdue: boolean;
  holder: string | null;
  abandoned: boolean;
  /** The branch of another worktree that holds the task, or has closed it. */
  branch: string | null;
  closed_on_branch: boolean;
  closed_at: string | null;
}

/** What a change did. After a change to one task, it has that task's card too. */
export interface Outcome extends Partial<Card> {
  message: string;
  warnings: string[];
  changed?: boolean;
  /** The id by which it can be undone. */
  change?: string | null;
}

export interface Epic {
  id: string;
  title: string;
  is_closed: boolean;
  /** Null once the epic is closed. */
  progress: { closed: number; total: number } | null;
}

export interface Overview {
  project: string;
  /** Whose name a change from the page bears. */
  user: string;
  states: Record<State, number>;
  epics: Epic[];
  labels: string[];
  warnings: string[];
}

export interface Suggestion {
  action: string;
  rationale: string;
  command: string | null;
  /** The task or epic that it is about, if any. */
  task: string | null;
}

export interface Column {
  state: State;
  total: number;
  tasks: Card[];
}

export type Markdown =
  string | { tag: string; href?: string; start?: number; children: Markdown[] };

export interface Attempt extends Money {
  number: number;
  started_at: string | null;
  harness: string;
  model: string;
  /** Null while the attempt goes on. */
  success: boolean | null;
  /** It ended for a reason that is not the task's fault. */
  stopped: boolean;
  /** A person rejected it, or reopened the task that it had closed. */
  taken_back: boolean;
  error: string | null;
  seconds: number;
  /** The run whose log has it. */
  run: string | null;
}

export interface Work {
  tokens: number;
  unpriced_tokens: number;
  attempts: Attempt[];
  commits: { hash: string; message: string }[];
  files: string[];
}

export interface Related {
  total: number;
  /** The first 50, unless `all` is asked for. */
  tasks: Brief[];
}

export interface Task extends Card {
  /** False when only its ledger entry is left. */
  in_backlog: boolean;
  description: Markdown[];
  criteria: Markdown[][];
  notes: Markdown[];
  created_at: string | null;
  /** The fields as they are written. */
  source: {
    description: string;
    criteria: string[];
    notes: string;
    parent: string | null;
    depends_on: string[];
  };
  comments: { author: string; at: string | null; text: Markdown[] }[];
  waiting_reason: string | null;
  hold: string | null;
  depends_on: Related;
  needed_by: Related;
  children: Related;
  work: Work | null;
}

export interface Graph {
  focus: string | null;
  nodes: (Brief & { epic: string | null; root_blocker: boolean })[];
  /** `to` waits for `from`. An edge that a longer path implies is left out. */
  edges: { from: string; to: string }[];
  /** How many tasks and epics in scope did not fit. */
  omitted: number;
  /** `ids` holds those of its `steps` that are drawn. */
  longest_chain: { ids: string[]; steps: string[]; length: number };
  /** The first eight tasks of each, and how many each has. */
  cycles: string[][];
  cycle_lengths: number[];
}

export interface Share extends Money {
  key: string;
  title: string;
}

export interface ModelValue {
  model: string | null;
  first_tries: number;
  first_try_successes: number;
  accepted: number;
  accepted_with_cost: number;
  cost_per_accepted_usd: number | null;
}

export interface Spend extends Money {
  tasks: number;
  unpriced_tokens: number;
  unpriced_models: string[];
  uncosted_attempts: number;
  /** Over the `costed_tasks`, whose whole cost is known. */
  average_usd: number;
  costed_tasks: number;
  /** What sessions spent outside any task. It is no part of the total. */
  no_task: Money;
  no_task_usd: number;
  /** The part of the total that `by_day` lacks. */
  undated: Money | null;
  warnings: string[];
  today: string;
  by_day: (Money & { date: string; by_model: Record<string, number> })[];
  by_epic: Share[];
  by_model: Share[];
  /** The grouping that `by` named. */
  groups: Share[];
  costliest: Share[];
  waste: (Money & { key: string; attempts: number })[];
  value: ModelValue[];
  /** Over all time, it includes the tasks that have no date. */
  closed: number;
  closed_by_day: { date: string; closed: number }[];
  closed_by_week: { date: string; closed: number }[];
}

export type Range = Record<"low" | "likely" | "high", number>;

/** As `cub forecast --json` prints it. */
export interface Forecast {
  tasks: number;
  waits_for_outside: number;
  cost_usd: Range | null;
  agent_seconds: Range | null;
  chain: string[];
  chain_seconds: Range | null;
  cost_samples: number;
  samples_needed: number;
}

export interface Quota {
  harness: string;
  at: string | null;
  windows: { minutes: number; used_percent: number; resets_at: string }[];
}

/** A task that an agent is working on. */
export interface Lane extends Money {
  id: string;
  title: string;
  detail: string;
  activity: string;
}

export interface Agent extends Money {
  kind: "session" | "run";
  id: string;
  state: "running" | "stopping" | "finished" | "died";
  harness: string;
  model: string;
  started_at: string | null;
  tasks: Lane[];
  /** The tasks that a run tried and did not close, each with the branch of its work. */
  unfinished: { id: string; reason: string; branch: string | null }[];
  event: string;
  event_at: string | null;
  /** What to do about its end. */
  hints: string[];
  budget: { cost_usd: number | null; tokens: number | null; tokens_used: number };
  details: string[];
}

/** As `cub run logs --json` prints it. */
export interface RunEvent {
  type: string;
  timestamp: string;
  task_id: string | null;
  message: string;
  hints: string[];
  data: any;
}

export interface Change {
  id: string;
  at: string | null;
  actor: string;
  summary: string;
  /** The first 20, unless `all` is asked for. */
  tasks: { id: string; title: string; summary: string }[];
  total_tasks: number;
  /** Only git knows of it, so it cannot be undone. */
  is_commit: boolean;
  is_undo: boolean;
  undone: boolean;
}

export interface InboxItem {
  task: Brief;
  kind: InboxKind;
  /** For an answer, the question. */
  reason: string;
  since: string | null;
}

export interface Verdict extends Money {
  outcome: string;
  summary: string;
  criteria: { criterion: string; met: boolean; evidence: string }[];
  reviewer: string;
  attempt: number;
}

export interface LineComment {
  file: string;
  /** In the new version. 0 is the whole file. */
  line: number;
  text: string;
}

export interface Feedback {
  at: string | null;
  by: string;
  /** Null for a rejection. */
  question: string | null;
  text: string;
  comments: LineComment[];
}

export interface FileDiff {
  path: string;
  old_path: string | null;
  added: number;
  removed: number;
  patch: string;
  is_cut: boolean;
}

export interface Review {
  task: Card;
  /** Null unless the task is in the inbox. */
  item: InboxItem | null;
  description: Markdown[];
  criteria: Markdown[][];
  branch: string | null;
  summary: Markdown[];
  last_words: Markdown[];
  attempts: number;
  verification: string;
  checks: string[];
  /** The last lines of the command that failed, for a task that needs help. */
  output: string;
  /** The last commit of work that has not landed. */
  commit: string;
  verdicts: Verdict[];
  feedback: Feedback[];
  files: FileDiff[];
  built_on_it: Brief[];
  warnings: string[];
}

/** A task that one of a team's machines has. */
export interface Hold {
  task_id: string;
  /** Empty for a task that this checkout lacks. */
  title: string;
  state: "held" | "clash" | "unpublished" | "expired" | "done";
  holder: string;
  machine: string;
  branch: string;
  here: boolean;
  since: string | null;
}

/** Each path under /api that is read, and what it answers. An id follows a final slash. */
export interface Answers {
  overview: Overview;
  suggestion: Suggestion | null;
  board: { columns: Column[]; epics: Brief[] };
  search: { tasks: Brief[]; total: number };
  "tasks/": Task;
  changes: { changes: Change[]; has_more: boolean; warnings: string[] };
  graph: Graph;
  spend: Spend;
  "spend/tasks": { tasks: Share[] };
  forecast: Forecast;
  live: { agents: Agent[]; past_runs: Agent[]; past_total: number; quotas: Quota[] };
  team: { remote: string | null; machine: string; heard_at: string | null; holds: Hold[] };
  inbox: { items: InboxItem[] };
  "inbox/": Review;
}
