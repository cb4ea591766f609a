// The REST API's answers, as docs/dashboard.md describes them. Times are RFC 3339 strings.

export type State = "ready" | "in_progress" | "blocked" | "on_hold" | "closed";
export type Topic = "tasks" | "ledger" | "other";

export interface Brief {
  id: string;
  title: string;
  priority: number;
  /** An epic has no state. */
  state: State | null;
  is_closed: boolean;
  unblocks: number;
}

export interface Card extends Brief {
  type: string;
  epic: string | null;
  labels: string[];
  /** The first ten. */
  waits_for: string[];
  holder: string | null;
  abandoned: boolean;
  /** The branch of another worktree that holds the task, or has closed it. */
  branch: string | null;
  closed_on_branch: boolean;
  closed_at: string | null;
  cost_usd: number | null;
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

export interface Attempt {
  number: number;
  started_at: string | null;
  harness: string;
  model: string;
  /** Null while the attempt goes on. */
  success: boolean | null;
  /** It ended for a reason that is not the task's fault. */
  stopped: boolean;
  error: string | null;
  cost_usd: number;
  seconds: number;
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
  /** The first 50. */
  tasks: Brief[];
}

export interface Task extends Card {
  /** False when only its ledger entry is left. */
  in_backlog: boolean;
  description: Markdown[];
  criteria: Markdown[][];
  notes: Markdown[];
  created_at: string | null;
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
  /** `ids` holds those that are drawn. */
  longest_chain: { ids: string[]; length: number };
  cycles: string[][];
}

export interface Share {
  key: string;
  title: string;
  cost_usd: number;
}

export interface Spend {
  cost_usd: number;
  tasks: number;
  tokens: number;
  unpriced_tokens: number;
  uncosted_attempts: number;
  average_usd: number;
  /** What sessions spent outside any task. It is not part of `cost_usd`. */
  no_task_usd: number;
  warnings: string[];
  today: string;
  by_day: { date: string; cost_usd: number; by_model: Record<string, number> }[];
  by_epic: Share[];
  by_model: Share[];
  costliest: Share[];
  /** Over all time, it includes the tasks that have no date and so no week. */
  closed: number;
  closed_by_week: { date: string; closed: number }[];
}

export interface Agent {
  kind: "session" | "run";
  id: string;
  harness: string;
  model: string;
  started_at: string | null;
  tasks: { id: string; title: string; detail: string }[];
  event: string;
  event_at: string | null;
  /** Null when the transcript cannot be read. */
  cost_usd: number | null;
  unpriced: boolean;
  tokens: number;
  budget: { cost_usd: number | null; tokens: number | null; tokens_used: number };
  details: string[];
}

/** Each path under /api that is read, and what it answers. */
export interface Answers {
  overview: Overview;
  suggestion: Suggestion | null;
  board: { columns: Column[] };
  tasks: Task;
  graph: Graph;
  spend: Spend;
  live: { agents: Agent[]; past_runs: Agent[] };
}
