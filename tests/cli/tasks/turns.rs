//! What saves an agent a call: guesses that work, whole briefs, and `close --next`.

use cub_proto::guesses::usual_words;
use serde_json::json;

use crate::hooks::{logged, send, shell_call};
use crate::run::stand_in::{StandIn, tasks};
use crate::sessions::{Conversation, entry, mills, project};
use crate::support::{Sandbox, Transport, assert_agent_envelope};

fn meant(line: &str) -> String {
    usual_words(&Vec::from_iter(line.split(' ').map(str::to_owned))).join(" ")
}

#[test]
fn a_guess_does_what_the_manuals_command_does() {
    let [guessing, exact] = [(); 2].map(|()| {
        let mut sandbox = Sandbox::new(Transport::Pipe);
        sandbox.set("CUB_NOW", "2026-03-10T12:00:00Z");
        sandbox.write_tasks(tasks("a b c"));
        sandbox
    });
    for (guess, command) in [
        ("ready --agent", "task ready --agent"),
        ("--json task ls", "task list --json"),
        ("tasks", "task list"),
        ("task start a", "task claim a"),
        ("done a -m Fixed", "task close a --reason Fixed"),
        ("task update b --priority high -l x,y", "task update b -p 1 --add-label x --add-label y"),
        ("task edit b --body Text", "task update b --description Text"),
        ("comment b -m Hello", "task comment b Hello"),
        ("task update --id c --status done", "task update c --status closed"),
        ("show b", "task show b"),
    ] {
        assert_eq!(guessing.cub(guess).ok(), exact.cub(command).ok(), "{guess}");
        assert_eq!(guessing.stored_tasks(), exact.stored_tasks(), "{guess}");
    }
    let made = guessing.cub("task add --title=-Two --body Text -l api,ui --json").json();
    assert_eq!(
        json!([made["title"], made["description"], made["labels"]]),
        json!(["-Two", "Text", ["api", "ui"]])
    );
}

#[test]
fn guesses_stay_out_of_the_help_and_are_learned_as_their_commands() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let help = sandbox.sh("cub -h; cub task -h; cub task create -h; cub task close -h").ok();
    for guess in ["--body", "--message", " -m", "\n  add ", "\n  done ", "\n  ls "] {
        assert!(!help.contains(guess), "{guess}");
    }
    send(&sandbox, &shell_call(&sandbox, "cub ready; cub task ls; cub -C . done a"));
    assert_eq!(logged(&sandbox), ["cub task ready", "cub task list", "cub task close a -C ."]);
}

/// Agent CLIs allow `cub task …` unasked, and deny other commands by name.
#[test]
fn no_guess_leaves_cub_task_or_reaches_a_command_that_needs_permission() {
    let commands = include_str!("../../../cubd/core/src/model/routes/commands.txt");
    for command in commands.lines().filter_map(|line| line.strip_prefix("cub ")) {
        assert_eq!(meant(command), command);
        let name = command.split(' ').next().unwrap();
        for group in ["task", "tasks", "issue", "task -C .", "task --json"] {
            let meant = meant(&format!("{group} {name}"));
            assert!(meant.starts_with("task "), "{group} {name} runs {meant}");
        }
    }
    let sandbox = Sandbox::new(Transport::Pipe);
    let id = sandbox.create("Kept");
    for line in [
        "task trust",
        "task run",
        "task undo",
        "task rm ID",
        "rm ID",
        "delete ID",
        "issue delete ID",
    ] {
        sandbox.cub(&line.replace("ID", &id)).fails(2);
    }
    assert_eq!(sandbox.stored_tasks().len(), 1);
}

#[test]
fn a_runs_agent_gets_no_further_with_a_guess() {
    let agent = "cub done b 2> $HOME/said; cub start b 2>> $HOME/said
        echo work > a.txt; cub done a --next -m Did > $HOME/closed; result";
    let project = StandIn::new(tasks("a b"), json!({}), agent);
    assert_eq!(project.run("--once", 0).attempts(), "a:closed");
    assert_eq!(project.note("said").matches("only its own task").count(), 2);
    assert_eq!(project.state("b"), "ready");
}

#[test]
fn a_brief_is_cut_only_when_its_room_is_used_up() {
    for (words, is_whole) in [(200, true), (2000, false)] {
        let sandbox = Sandbox::new(Transport::Pipe);
        let description = "word ".repeat(words) + "END";
        let criteria = Vec::from_iter((0..20).map(|number| format!("Rule {number}")));
        sandbox.write_tasks([json!({"id": "demo-a", "description": description, "acceptanceCriteria": criteria, "notes": "Mind the cache"})]);
        let brief = sandbox.cub("task claim a --agent").ok();
        assert_agent_envelope(&brief);
        assert!(brief.contains("Rule 19") && brief.contains("Mind the cache"), "{brief}");
        assert_eq!(brief.contains("END"), is_whole, "{brief}");
        if !is_whole {
            assert!(
                brief.chars().count() > 1990 && brief.contains("`cub task show demo-a --full`")
            );
        }
    }
}

#[test]
fn one_call_closes_a_task_and_briefs_on_the_next_and_each_gets_its_own_cost() {
    let sandbox = project(Transport::Socket);
    sandbox.cub("task update b --add-dep a -p 0 -d 'Use the parser'").ok();
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim a").call(1).write("src/parser.rs");
    claude.shell("cub task close a -r 'Added a parser' --next --agent > $HOME/brief");
    let brief = sandbox.read(sandbox.home.join("brief"));
    assert_agent_envelope(&brief);
    for part in ["Claimed demo-b", "Use the parser", "Added a parser. Changed src/parser.rs"] {
        assert!(brief.contains(part), "{brief}");
    }
    claude.call(2).shell("cub done b --next").call(4).shell("cub task close c --next").stop();
    assert_eq!(["a", "b", "c"].map(|id| mills(&entry(&sandbox, id))), [1, 2, 4]);
}

#[test]
fn a_subagents_next_task_is_its_own() {
    let sandbox = project(Transport::Socket);
    let claude = Conversation::start(&sandbox, "one");
    claude.shell("cub task claim c");
    let helper = claude.subagent("helper");
    helper.shell("cub start a").call(1).shell("cub done a --next").call(2);
    claude.call(4);
    helper.shell("cub task close b");
    claude.shell("cub task close c").stop();
    assert_eq!(["a", "b", "c"].map(|id| mills(&entry(&sandbox, id))), [1, 2, 4]);
}

#[test]
fn a_repeated_close_takes_no_second_task_and_the_last_one_still_succeeds() {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write_tasks(tasks("a b c"));
    assert_eq!(sandbox.cub("task close a --next --json").json()["claimed"]["id"], "b");
    assert_eq!(sandbox.cub("task close a --next --json").json()["claimed"], json!(null));
    assert!(sandbox.cub("task close b c --next").ok().contains("nothing was claimed"));
}
