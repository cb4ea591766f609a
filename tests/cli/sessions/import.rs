//! `cub session import`, and `cub init` doing it.

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::conversation::{MODEL, TOKENS_PER_MILL};
use super::{Conversation, entry, mills, project, session, subjects, tracked};
use crate::agents::{Cli, Rig, Turn, Usage};
use crate::support::history::{self, claude_folder, codex_folder};
use crate::support::{Sandbox, Transport, assert_agent_envelope};
use crate::welcome::terminal::Terminal;

const SECRET: &str = "words that only the agent has";

/// A conversation of Claude Code's that no hook sees.
struct Earlier<'a> {
    sandbox: &'a Sandbox,
    path: PathBuf,
    text: String,
    now: Timestamp,
}

impl<'a> Earlier<'a> {
    fn new(sandbox: &'a Sandbox, id: &str, cwd: impl AsRef<Path>) -> Self {
        let cwd = sandbox.top().join(cwd);
        let path = claude_folder(sandbox, &cwd).join(format!("{id}.jsonl"));
        let text = format!("{}\n", json!({ "type": "user", "cwd": cwd, "message": SECRET }));
        Self { sandbox, path, text, now: "2026-03-02T09:00:00Z".parse().unwrap() }
    }

    fn add(&mut self, mut record: Value) -> &mut Self {
        self.now += SignedDuration::from_secs(10);
        record["timestamp"] = json!(self.now);
        self.text += &format!("{record}\n");
        self.sandbox.write(&self.path, &self.text);
        self
    }

    fn prompt(&mut self) -> &mut Self {
        self.add(json!({ "type": "user", "promptId": self.now }))
    }

    fn call(&mut self, mills: u64) -> &mut Self {
        self.shell(mills, "true")
    }

    fn shell(&mut self, mills: u64, command: &str) -> &mut Self {
        let content = json!([{ "type": "tool_use", "input": { "command": format!("{command} # {SECRET}") } }]);
        let usage = json!({ "input_tokens": mills * TOKENS_PER_MILL, "output_tokens": 0 });
        let message = json!({ "id": fastrand::u64(..).to_string(), "model": MODEL, "content": content, "usage": usage });
        self.add(json!({ "type": "assistant", "message": message }));
        let date = format!("@{} +0000", self.now.as_second() + 1);
        self.sandbox
            .sh(&format!("GIT_AUTHOR_DATE='{date}' GIT_COMMITTER_DATE='{date}' {command}"))
            .ok();
        self
    }

    fn commit(&mut self, mills: u64, subject: &str) -> &mut Self {
        self.shell(mills, &format!("git commit -q --allow-empty -m '{subject}'"))
    }
}

fn import(sandbox: &Sandbox) -> Value {
    sandbox.cub("session import --json").json()
}

/// In tenths of a cent, by the ledger's report.
fn total(sandbox: &Sandbox) -> u64 {
    let stats = sandbox.cub("ledger stats --json").json();
    mills(&json!({ "cost_usd": stats["total_cost_usd"] })) + mills(&stats["no_task"])
}

#[test]
fn init_says_what_the_project_has_cost_and_keeps_no_text() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    sandbox.git("init -q");
    Earlier::new(&sandbox, "one", "demo").call(1000).commit(500, "Begin");
    let mut init = sandbox.command("cub");
    init.arg("init");
    let (code, screen) = Terminal::start(init).finish();
    assert!(code == 0 && screen.contains("[####################] 1/1\x1b[K"), "{screen}");
    assert!(screen.contains("this project has cost $1.50 so far"), "{screen}");
    assert_eq!(sandbox.sh(&format!("! grep -r '{SECRET}' .")).ok(), "");

    let quiet = sandbox.cub("init --quiet");
    assert_eq!((&*quiet.stdout, &*quiet.stderr, total(&sandbox)), ("", "", 1500));
}

#[test]
fn only_this_projects_conversations_count_with_those_of_its_worktrees() {
    let sandbox = project(Transport::Socket);
    assert!(sandbox.cub("session import").ok().contains("No earlier conversation"));
    sandbox.sh("git worktree add -q ../side && git worktree add -q ../gone && rm -r ../gone").ok();
    sandbox.sh("git init -q vendor && mkdir -p inner/.cub").ok();
    let ours = ["demo", "demo/src", "demo/.claude/worktrees/removed", "side", "gone"];
    let others = ["demo-src", "demo2", "demo/vendor", "demo/inner/src", "home"];
    for (number, cwd) in ours.iter().chain(&others).enumerate() {
        Earlier::new(&sandbox, &format!("s{number}"), cwd).call(1 << number);
    }
    let imported = import(&sandbox);
    assert_eq!((mills(&imported), &imported["added"], total(&sandbox)), (31, &json!(5), 31));
    let again = sandbox.cub_in("../side", "session import --json").json();
    assert_eq!((mills(&again), &again["added"], &again["updated"]), (31, &json!(0), &json!(0)));
}

#[test]
fn commits_give_the_calls_before_them_to_the_tasks_that_they_name() {
    let sandbox = project(Transport::Pipe);
    let mut one = Earlier::new(&sandbox, "one", "demo");
    one.call(1).commit(2, "demo-a: Do it").call(4).prompt().commit(8, "Tidy up").prompt();
    one.call(16).commit(32, "Finish demo-b").prompt().commit(64, "demo-z: Not yet a task");
    // It is at work at the same time, and makes no commit.
    Earlier::new(&sandbox, "two", "demo").call(128).call(0).call(0);
    insta::assert_snapshot!(sandbox.cub("session import").ok());
    assert_agent_envelope(&sandbox.cub("session import --agent").ok());
    assert_eq!(sandbox.git("status --porcelain"), "");
    assert_eq!(["a", "b"].map(|id| mills(&entry(&sandbox, id))), [7, 48]);
    assert_eq!(subjects(&entry(&sandbox, "a")), ["demo-a: Do it"]);

    sandbox.write_tasks(["demo-a", "demo-z"].map(|id| json!({ "id": id })));
    sandbox.cub("task close a").ok();
    assert_eq!(import(&sandbox)["updated"], 1);
    assert_eq!((mills(&tracked(&sandbox, "demo-a")), mills(&entry(&sandbox, "z"))), (7, 64));
    assert_eq!(total(&sandbox), 255, "what went to a task that has been deleted stays there");
}

#[test]
fn copied_history_counts_once_even_when_its_original_has_been_deleted() {
    let sandbox = project(Transport::Pipe);
    let (mut one, mut two) =
        (Earlier::new(&sandbox, "a", "demo"), Earlier::new(&sandbox, "b", "demo"));
    one.call(1).call(2);
    (two.text, two.now) = (one.text.clone(), one.now);
    two.call(4);
    assert_eq!(mills(&import(&sandbox)), 7);
    std::fs::remove_file(&one.path).unwrap();
    two.call(8);
    import(&sandbox);
    sandbox.cub("reconcile --force").ok();
    assert_eq!((mills(&session(&sandbox, "b")), total(&sandbox)), (12, 15));
}

#[test]
fn a_copy_that_is_made_after_its_original_was_imported_and_deleted_counts_only_what_it_adds() {
    let sandbox = project(Transport::Pipe);
    let (mut one, mut two) =
        (Earlier::new(&sandbox, "a", "demo"), Earlier::new(&sandbox, "b", "demo"));
    one.call(1).call(2);
    import(&sandbox);
    (two.text, two.now) = (one.text.clone(), one.now);
    two.call(4);
    std::fs::remove_file(&one.path).unwrap();
    for _ in 0..2 {
        import(&sandbox);
        assert_eq!(total(&sandbox), 7);
    }
}

#[test]
fn what_came_before_hooks_saw_a_conversation_resumed_is_imported_once() {
    let sandbox = project(Transport::Pipe);
    let mut earlier = Earlier::new(&sandbox, "one", "demo");
    earlier.call(1).call(2);
    let mut claude = Conversation::new(&sandbox, "one");
    claude.transcript.clone_from(&earlier.path);
    claude.event("SessionStart", json!({ "source": "resume" })).prompt();
    claude.shell("cub task claim a").call(4).shell("cub task close a").stop();
    for command in ["session import", "session import", "reconcile --force"] {
        sandbox.cub(command).ok();
        assert_eq!((mills(&entry(&sandbox, "a")), total(&sandbox)), (4, 7));
    }
}

#[test]
fn a_new_clone_imports_what_the_tracked_entries_lack() {
    let sandbox = project(Transport::Pipe);
    let mut claude = Conversation::new(&sandbox, "one");
    claude.transcript = Earlier::new(&sandbox, "one", "demo").prompt().path.clone();
    claude.event("SessionStart", json!({ "source": "startup" })).prompt().call(1).stop();
    claude.prompt().call(2).shell("cub task claim a").call(4).shell("cub task close a").stop();
    claude.prompt().call(8).stop();
    sandbox.cub("reconcile").ok();
    sandbox.sh("rm -r .git/cub .cub/local .cub/ledger/forensics").ok();
    for command in ["session import", "session import", "reconcile"] {
        sandbox.cub(command).ok();
        assert_eq!((mills(&entry(&sandbox, "a")), total(&sandbox)), (6, 15));
    }
}

#[test]
fn committed_work_on_an_open_task_is_no_waste_and_no_task_is_shown_by_model() {
    let sandbox = project(Transport::Pipe);
    Earlier::new(&sandbox, "one", "demo").commit(1000, "demo-a: Begin").prompt().call(2000);
    import(&sandbox);
    let report = sandbox.cub("cost").ok();
    assert!(report.contains(&format!("{MODEL} $2.00")) && !report.contains("100%"), "{report}");
}

#[test]
fn one_call_that_cannot_be_read_names_its_transcript_and_zeros_hide_none() {
    let sandbox = project(Transport::Pipe);
    let mut one = Earlier::new(&sandbox, "one", "demo");
    one.call(1).call(2);
    sandbox.write(&one.path, one.text.replace('\n', "\n\0\0"));
    assert_eq!((&import(&sandbox)["unread"], total(&sandbox)), (&json!([]), 3));
    for usage in [json!({ "input_tokens": "100" }), json!({ "in": 100 })] {
        let message = json!({ "id": "odd", "model": MODEL, "usage": usage });
        let odd = json!({ "type": "assistant", "message": message });
        sandbox.write(&one.path, format!("{}{odd}\n", one.text));
        assert_eq!((&import(&sandbox)["unread"], total(&sandbox)), (&json!([one.path]), 3));
    }
}

#[test]
fn reconcile_gives_imported_conversations_a_new_price() {
    for is_deleted in [false, true] {
        let sandbox = project(Transport::Pipe);
        let mut one = Earlier::new(&sandbox, "one", "demo");
        one.commit(4, "demo-a: Do it").prompt().call(8);
        sandbox.write(&one.path, one.text.replace(MODEL, "acme-large"));
        assert!(sandbox.cub("session import").ok().contains("no price for acme-large"));
        super::prices::configure(&sandbox, "cost", json!({ "aliases": { "acme-large": MODEL } }));
        if is_deleted {
            std::fs::remove_file(&one.path).unwrap();
        }
        sandbox.cub("reconcile").ok();
        assert_eq!((mills(&entry(&sandbox, "a")), total(&sandbox)), (4, 12));
    }
}

#[test]
fn hooks_count_on_from_an_import_and_no_import_undoes_that() {
    let sandbox = project(Transport::Pipe);
    let mut earlier = Earlier::new(&sandbox, "one", "demo");
    earlier.commit(1, "demo-a: Begin").prompt().call(2);
    import(&sandbox);
    let mut claude = Conversation::new(&sandbox, "one");
    claude.transcript.clone_from(&earlier.path);
    claude.event("SessionStart", json!({ "source": "resume" })).prompt();
    claude.shell("cub task claim a").call(4).shell("cub task close a").stop();
    assert_eq!(import(&sandbox)["already_recorded"], 1);
    assert_eq!((mills(&entry(&sandbox, "a")), total(&sandbox)), (5, 7));
}

#[test]
fn history_that_a_resume_copied_counts_for_its_original_whichever_cub_sees_first() {
    for imports_first in [true, false] {
        let sandbox = project(Transport::Pipe);
        let mut original = Earlier::new(&sandbox, "one", "demo");
        original.call(1).call(2);
        if imports_first {
            import(&sandbox);
        }
        let mut claude = Conversation::new(&sandbox, "two");
        claude.transcript = original.path.with_file_name("two.jsonl");
        claude.append(&original.text).event("SessionStart", json!({ "source": "resume" }));
        claude.prompt().call(4).stop();
        import(&sandbox);
        assert_eq!(["one", "two"].map(|id| mills(&session(&sandbox, id))), [3, 4]);
    }
}

#[test]
fn a_conversation_that_claimed_with_no_hook_is_divided_by_its_claims() {
    let sandbox = project(Transport::Pipe);
    let mut claude = Conversation::new(&sandbox, "one");
    claude.transcript = claude_folder(&sandbox, &sandbox.root).join("one.jsonl");
    claude.run("cub task claim a").ok();
    claude.call(3).run("cub task close a").ok();
    import(&sandbox);
    assert_eq!((mills(&entry(&sandbox, "a")), total(&sandbox)), (3, 3));
}

#[test]
fn what_a_run_has_recorded_is_not_counted_again() {
    let sandbox = project(Transport::Pipe);
    let attempt = |session: Value, day: &str| json!({ "run_id": "cub-1", "session_id": session, "cost_usd": 0.001, "started_at": format!("{day}T09:00:00Z"), "completed_at": format!("{day}T09:00:15Z") });
    let attempts = [attempt(json!("named"), "2026-01-01"), attempt(Value::Null, "2026-03-02")];
    let tracked = json!({ "id": "demo-a", "title": "a", "attempts": attempts, "cost_usd": 0.002 });
    sandbox.write(".cub/ledger/by-task/demo-a.json", tracked.to_string());
    Earlier::new(&sandbox, "named", "demo").prompt().prompt().call(1);
    Earlier::new(&sandbox, "within", "demo").call(1);
    Earlier::new(&sandbox, "longer", "demo").call(4).prompt().call(4);
    assert_eq!((&import(&sandbox)["already_recorded"], total(&sandbox)), (&json!(2), 10));
}

#[test]
fn a_transcript_with_no_usage_is_named_and_odd_files_are_passed_over() {
    let sandbox = project(Transport::Pipe);
    let path = codex_folder(&sandbox).join("rollout-old.jsonl");
    let context =
        json!([{ "text": format!("<environment_context><cwd>{}</cwd>", sandbox.root.display()) }]);
    let lines = [
        json!({ "id": "old" }),
        json!({ "role": "user", "content": context }),
        json!({ "role": "assistant" }),
    ];
    sandbox.write(&path, lines.map(|line| format!("{line}\n")).concat());
    let folder = claude_folder(&sandbox, &sandbox.root);
    sandbox.write(folder.join("empty.jsonl"), "");
    sandbox.write(folder.join("binary.jsonl"), b"\xff\0\"cwd\":");
    sandbox.sh(&format!("mkfifo '{}/pipe.jsonl'", folder.display())).ok();
    let imported = import(&sandbox);
    assert_eq!((&imported["sessions"], &imported["unread"]), (&json!(1), &json!([path])));
    assert!(sandbox.cub("ledger stats").stderr.contains("rollout-old.jsonl"));
}

#[test]
fn every_token_of_a_generated_history_counts_once() {
    let sandbox = project(Transport::Pipe);
    let billed = history::generate(&sandbox, 1, 120, 30_000).tokens;
    let imported = import(&sandbox);
    let counts = imported["tokens"].as_object().unwrap().values();
    assert_eq!(counts.map(|count| count.as_u64().unwrap()).sum::<u64>(), billed);
    assert_eq!((&imported["added"], &imported["unpriced_tokens"]), (&json!(120), &json!(0)));
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn what_the_real_clis_did_before_init_goes_to_the_tasks_of_their_commits() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let clis = [Cli::Claude, Cli::Codex, Cli::Gemini];
    sandbox.write_tasks(clis.map(|cli| json!({ "id": format!("demo-{}", cli.name()) })));
    sandbox.git("init -q");
    sandbox.commit_all("Start");
    let rig = Rig::new(&sandbox);
    for cli in clis {
        let commit =
            Turn::shell(format!("git commit --allow-empty -m 'demo-{}: Do it'", cli.name()));
        rig.script(
            cli.name(),
            [commit, Turn::text("Done.")].map(|it| it.usage(Usage::plain(1000, 0))),
        );
        // Its sandbox would keep it from committing.
        let more = if cli == Cli::Codex {
            "-c sandbox_workspace_write.writable_roots=['.git']"
        } else {
            ""
        };
        let more = more.replace("['.git']", &format!("'[\"{}/.git\"]'", sandbox.root.display()));
        rig.run(cli, &more, &format!("[[{}]]", cli.name())).ok();
    }
    sandbox.cub("init").ok();
    for cli in clis {
        let entry = entry(&sandbox, cli.name());
        assert_eq!(entry["tokens"]["input_tokens"], 2000, "{entry:#}");
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn the_conversations_of_real_runs_are_not_imported() {
    for (harness, place) in [("claude", ""), ("claude", "--in-place"), ("codex", "--in-place")] {
        let sandbox = project(Transport::Pipe);
        let rig = Rig::new(&sandbox);
        let turns =
            [Turn::write("a.txt", "done"), Turn::shell("cub task close a"), Turn::text("Done.")];
        rig.default_script(turns.map(|turn| turn.usage(Usage::plain(1000, 1000))));
        rig.cub(&format!("run --task a -H {harness} {place}")).ok();
        let (before, imported) = (total(&sandbox), import(&sandbox));
        assert_eq!(imported["already_recorded"], u8::from(!place.is_empty()), "{imported:#}");
        assert!(before > 0 && total(&sandbox) == before, "{imported:#}");
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn a_real_resume_and_fork_that_no_hook_saw_cost_what_the_model_billed() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.git("init -q");
    let rig = Rig::new(&sandbox);
    let id = "11111111-1111-4111-8111-111111111111";
    for how in [
        format!("--session-id {id}"),
        format!("--resume {id}"),
        format!("--resume {id} --fork-session"),
    ] {
        rig.claude(&how, "Hello").ok();
    }
    let started = rig.run(Cli::Codex, "", "Hello").ok();
    let started: Value = serde_json::from_str(started.lines().next().unwrap()).unwrap();
    for how in ["resume", "fork"] {
        rig.run(Cli::Codex, &format!("{how} {}", started["thread_id"]), "Hello").ok();
    }
    let billed: u64 = rig.requests().iter().filter_map(|it| Some(it.usage?.output)).sum();
    let imported = import(&sandbox);
    assert_eq!(
        (&imported["sessions"], &imported["tokens"]["output_tokens"]),
        (&json!(4), &json!(billed))
    );
}
