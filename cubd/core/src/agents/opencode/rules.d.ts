/** What rules.rs puts before the text of plugin.js. */
declare const cub: {
  unset: string | null;
  lock: string;
  tools: string[];
  allowed: string[];
  forbidden: string[];
};
