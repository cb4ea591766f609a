//! The rig itself: each CLI follows a script, and nothing but the model is in reach.

use serde_json::Value;

use super::{Cli, Rig, Turn, Usage};
use crate::support::{Sandbox, Transport, finish};

fn repository() -> Sandbox {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.git("init -q");
    sandbox.commit_all("Start");
    sandbox
}

fn follows_a_script(cli: Cli) {
    let sandbox = repository();
    let rig = Rig::new(&sandbox);
    rig.default_script([
        Turn::text("Starting.").and(Turn::write("a.txt", "one\n")),
        Turn::decided(|_| Turn::shell("cub --version > version.txt")),
        Turn::text("All done."),
    ]);
    let said = rig.run(cli, "", "get to work").ok();
    assert!(said.contains("All done."), "{said}");
    assert_eq!(sandbox.read("a.txt"), "one\n");
    assert!(sandbox.read("version.txt").starts_with("cub "));
    assert!(rig.requests_to("")[0].text().contains("get to work"));
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_follows_a_script() {
    follows_a_script(Cli::Claude);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_follows_a_script() {
    follows_a_script(Cli::Codex);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn gemini_follows_a_script() {
    follows_a_script(Cli::Gemini);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencode_follows_a_script() {
    follows_a_script(Cli::OpenCode);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_counts_the_usage_of_each_call_and_subagent() {
    let sandbox = repository();
    let rig = Rig::new(&sandbox);
    rig.script(
        "main",
        [Turn::subagents(["a", "b"]).usage(Usage::plain(1, 1)), Turn::text("Done.")],
    )
    .script("a", [Turn::shell("touch a").usage(Usage::plain(20, 2))])
    .script("b", [Turn::shell("touch b").delay(std::time::Duration::from_millis(50))]);
    let said = rig.claude("", "[[main]]").ok();
    assert_eq!(sandbox.git("status --short a b"), "?? a\n?? b\n");

    let result: Value = serde_json::from_str(said.lines().last().unwrap()).unwrap();
    let counted = result["modelUsage"]
        .as_object()
        .unwrap()
        .values()
        .filter_map(|model| model["inputTokens"].as_u64());
    let billed = rig.requests().into_iter().filter_map(|request| Some(request.usage?.input));
    assert_eq!((counted.sum::<u64>(), billed.sum::<u64>()), (421, 421));
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_meets_a_scripted_error_and_a_silent_model() {
    let sandbox = repository();
    let rig = Rig::new(&sandbox);
    rig.script("limit", [Turn::error(429, "rate_limit_error").forever()])
        .script("silent", [Turn::silence()]);
    let refused = rig.claude("", "[[limit]]");
    assert!(refused.code == 1 && refused.stdout.contains("rate_limit"), "{refused}");

    let mut impatient = rig.headless(Cli::Claude, "");
    assert_eq!(finish(impatient.env("API_TIMEOUT_MS", "1500"), b"[[silent]]").code, 1);
    assert_eq!(rig.requests_to("silent")[0].usage, None);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn the_namespace_has_only_loopback_and_no_root() {
    let sandbox = repository();
    let rig = Rig::new(&sandbox);
    let ip = super::namespace::find_program("ip");
    let links = finish(rig.command(ip).args(["-brief", "link", "show", "up"]), b"").ok();
    assert!(links.starts_with("lo ") && links.lines().count() == 1, "{links}");
    assert_eq!(finish(rig.command("id").arg("-u"), b"").ok(), "1000\n");
    assert!(rig.cub("--version").ok().starts_with("cub "));
}
