//! Help, completions, manual pages, and the commands that cub's own writing names.

pub mod mentions;
mod reference;

use crate::support::{Sandbox, Transport};

#[test]
fn help_puts_every_command_in_a_group_and_each_has_examples() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    let help = sandbox.cub("--help").ok();
    assert!(help.contains("\nStart here:\n") && help.contains("\nExamples:\n"), "{help}");
    assert!(!help.contains("Other commands"), "add them to GROUPS in help.rs:\n{help}");
    for command in cub_client::command().get_subcommands().filter(|command| !command.is_hide_set())
    {
        let name = command.get_name();
        assert!(help.contains(&format!("\n  {name} ")), "{name}");
        assert!(
            sandbox.cub(&format!("help {name}")).ok().contains("\nExamples:\n"),
            "add {name} to examples.txt"
        );
    }
}

#[test]
fn bash_completes_commands_and_flags_at_every_depth() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    sandbox.write("cub.bash", sandbox.cub("completions bash").ok());
    let complete = "COMP_WORDS=(cub \"$@\"); COMP_CWORD=$#; . ./cub.bash; _cub cub \"${@: -1}\"; echo \"${COMPREPLY[@]}\"";
    sandbox.write("complete", complete);
    assert_eq!(sandbox.sh("bash complete sug").ok(), "suggest\n");
    assert_eq!(sandbox.sh("bash complete task close --rea").ok(), "--reason\n");
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox.cub(&format!("completions {shell}")).ok();
        assert!(script.contains("reason") && script.contains("housekeeping"), "{shell}");
        assert!(!script.contains("merge-driver") && !script.contains("dead-code"), "{shell}");
    }
}

#[test]
fn there_is_a_manual_page_for_each_command() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    let page = sandbox.cub("man task close").ok();
    assert!(page.contains(".TH cub-task-close 1") && page.contains("\\-\\-reason"), "{page}");
    sandbox.cub("man --output man1").ok();
    assert_eq!(sandbox.read("man1/cub-task-close.1"), page);
    assert!(sandbox.read("man1/cub.1").contains("cub\\-suggest(1)"));
    assert!(sandbox.cub("man fly").fails(2).contains("cub --help"));
}

#[test]
fn a_fair_guess_at_a_command_is_told_the_right_one() {
    let sandbox = Sandbox::bare(Transport::Pipe);
    for (typed, tip) in [
        ("help ready", "`cub task ready`"),
        ("task rm 1", "`cub task delete`"),
        ("delete 1", "`cub task delete`"),
        ("task release 1", "--status open"),
        ("task undo", "`cub undo`"),
        ("task history 1", "`cub log`"),
        ("task create Fix the form", "in quotes"),
        ("task claim", "`cub task claim --next`"),
        ("config set checks x", ".cub/config.json"),
        ("ledger list", "`cub ledger show`"),
        ("task redy", "'ready'"),
        ("plan complete-stge", "'complete-stage'"),
        ("run app-k2m", "`cub run --task app-k2m`"),
        ("plan specs/login.md", "`cub plan run specs/login.md`"),
        ("task app-k2m", "`cub task show app-k2m`"),
        ("ledger app-k2m", "`cub ledger show app-k2m`"),
    ] {
        let error = sandbox.cub(typed).fails(2);
        assert!(error.contains("tip: ") && error.contains(tip), "cub {typed}\n{error}");
    }
    assert!(!sandbox.cub("session add").fails(2).contains("cub task"));
}
