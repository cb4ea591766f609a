//! Every `cub …` that the skills, the instructions, the docs and the messages name must parse.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::support::backlog::{Shape, generate};
use crate::support::{Sandbox, Transport};

/// A command, from where a shell would start one to where it would end it.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:^|[;&|(]|\s--\s)\s*(?:\$ )?(?:\w+=\S*\s+)*(cub(?:\s+(?:"[^"]*"|'[^']*'|[^\s;&|()<>#"'])+)+)"#).unwrap()
});
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"<[a-zA-Z…][^<>]*>|\{\{.*?\}\}|\{[\w:?.]*\}|\$ARGUMENTS").unwrap()
});
static SPAN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"`([^`]+)`").unwrap());
const VALUE: &str = "VALUE";

/// A command as written, with `VALUE` for each placeholder.
pub struct Mention {
    pub line: String,
    /// It is meant to be run, rather than being a command's name in a sentence.
    pub whole: bool,
}

pub fn in_markdown(text: &str) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for (index, part) in Regex::new(r"(?m)^\s*```+").unwrap().split(text).enumerate() {
        if index % 2 == 0 {
            let spans =
                SPAN.captures_iter(part).map(|span| span[1].replace('\n', " ").replace("\\|", "|"));
            mentions.extend(spans.flat_map(|span| in_line(&span, span.contains(" --agent"))));
            continue;
        }
        let (language, code) = part.split_once('\n').unwrap_or_default();
        let code = code.replace("\\\n", " ");
        let script = ["", "sh", "bash", "shell"].contains(&language) && !code.contains("$ cub");
        let typed = code.lines().map(str::trim).filter(|line| script || line.starts_with("$ "));
        mentions.extend(typed.flat_map(|line| in_line(line, true)));
    }
    mentions
}

fn in_line(line: &str, whole: bool) -> Vec<Mention> {
    let line = PLACEHOLDER.replace_all(line, VALUE);
    COMMAND.captures_iter(&line).map(|found| Mention { line: found[1].to_owned(), whole }).collect()
}

/// The parser's complaint. A placeholder stands for whatever its argument accepts.
fn fault(Mention { line, whole }: &Mention) -> Option<String> {
    let Some(mut words) = shlex::split(line) else { return Some("its quotes do not match".into()) };
    let elided = words.last().is_some_and(|last| ["…", "...", "*"].contains(&last.as_str()));
    words.truncate(words.len() - usize::from(elided));
    let partial = elided || !whole;
    let is_placeholder = |word: &str| {
        word.len() > 2
            && word.chars().all(|letter| letter.is_ascii_uppercase() || "_-".contains(letter))
            || word == "N"
    };
    loop {
        let error = cub_client::command()
            .try_get_matches_from(&words)
            .err()
            .filter(|error| error.use_stderr())?;
        let (kind, said) = (format!("{:?}", error.kind()), error.to_string());
        let named = said.split('\'').nth(1).filter(|word| is_placeholder(word));
        let place = words.iter().position(|word| Some(word.as_str()) == named);
        match (kind.as_str(), place) {
            ("InvalidValue" | "ValueValidation", Some(place)) => {
                let choices = said
                    .split_once("possible values: ")
                    .and_then(|(_, choices)| choices.split([',', ']']).next());
                words[place] = choices.unwrap_or("1").to_owned();
            }
            ("InvalidSubcommand", Some(_)) => return None,
            (
                "MissingRequiredArgument"
                | "MissingSubcommand"
                | "DisplayHelpOnMissingArgumentOrSubcommand",
                _,
            ) if partial => return None,
            _ if partial && said.contains("a value is required") => return None,
            _ => return said.lines().next().map(str::to_owned),
        }
    }
}

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let found = entries
        .flat_map(|path| if path.is_dir() { files_in(&path, extension) } else { vec![path] });
    found.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

#[track_caller]
fn assert_all_parse(files: &[PathBuf], at_least: usize, find: impl Fn(&str) -> Vec<Mention>) {
    let (mut checked, mut faults) = (0, String::new());
    for file in files {
        for mention in find(&std::fs::read_to_string(file).unwrap()) {
            checked += 1;
            faults.extend(
                fault(&mention)
                    .map(|fault| format!("{}: `{}`: {fault}\n", file.display(), mention.line)),
            );
        }
    }
    assert!(faults.is_empty(), "\n{faults}");
    assert!(checked >= at_least, "only {checked} commands were found");
}

#[test]
fn the_skills_and_the_docs_name_only_real_commands() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = ["skills", "docs", "cubd"].map(|folder| files_in(&root.join(folder), "md"));
    assert_all_parse(&[folders.concat(), vec![root.join("README.md")]].concat(), 200, in_markdown);
}

#[test]
fn the_generated_instructions_name_only_real_commands() {
    let sandbox = Sandbox::initialised(Transport::Pipe);
    let written = ["CLAUDE.md", "AGENTS.md", "GEMINI.md"].map(|name| sandbox.root.join(name));
    assert_all_parse(
        &written.into_iter().filter(|file| file.exists()).collect::<Vec<_>>(),
        3,
        in_markdown,
    );
}

fn sources() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let sources =
        ["cubd", "cub-client", "proto/src"].map(|folder| files_in(&root.join(folder), "rs"));
    sources.concat().into_iter().filter(|file| !file.ends_with("tests.rs")).collect()
}

/// Its lines, without tests and comments.
fn code_in(source: &str) -> Vec<String> {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap().replace("\\\"", "\"");
    code.lines().filter(|line| !line.trim_start().starts_with("//")).map(str::to_owned).collect()
}

#[test]
fn hints_and_messages_name_only_real_commands() {
    assert_all_parse(&sources(), 50, |source| {
        (code_in(source).iter())
            .flat_map(|line| SPAN.captures_iter(line))
            .flat_map(|span| in_line(&span[1], false))
            .collect()
    });
}

#[test]
fn a_flag_that_a_message_names_by_itself_exists() {
    let (mut cub, mut known) = (cub_client::command(), Vec::new());
    cub.build();
    let mut pending = vec![&cub];
    while let Some(command) = pending.pop() {
        let names = command.get_arguments().filter_map(|it| it.get_long_and_visible_aliases());
        known.extend(names.flatten());
        pending.extend(command.get_subcommands());
    }
    let advised = r"(?i)\b(?:use|with|without|give|pass|leave out|drop|or|and) `?--([a-z-]+)";
    let (advised, mut checked, mut faults) = (Regex::new(advised).unwrap(), 0, Vec::new());
    for file in sources() {
        for line in code_in(&std::fs::read_to_string(&file).unwrap()) {
            for flag in advised.captures_iter(&line) {
                checked += 1;
                faults.extend((!known.contains(&&flag[1])).then(|| line.trim().to_owned()));
            }
        }
    }
    assert!(faults.is_empty() && checked >= 20, "{checked} flags: {faults:#?}");
}

#[test]
fn the_advice_in_a_report_for_an_agent_can_be_followed() {
    let sandbox = Sandbox::new(Transport::Socket);
    sandbox.write_tasks(generate(400, Shape::Epics));
    let ready = sandbox.cub("task ready --json").json();
    let id = ready[0]["id"].as_str().unwrap();
    sandbox.cub(&format!("task update {id} -d '{}'", "word ".repeat(1000))).ok();
    let mut followed = 0;
    for command in [
        "status",
        "suggest",
        "doctor",
        "projects",
        "log",
        "graph",
        "cost",
        "forecast",
        "config",
        "ledger show",
        "run --dry-run",
        "task ready",
        "task blocked",
        "task list",
        "task counts",
        "task search refund",
        "task label list",
        "task show ID",
        "task show ID gen-0",
        "task dep list ID",
        "task claim ID",
        "task close ID --next",
        "undo --dry-run",
    ] {
        let command = format!("{} --agent", command.replace("ID", id));
        let outcome = sandbox.cub(&command);
        assert_ne!(outcome.code, 2, "{outcome}");
        let said = outcome.stdout + &outcome.stderr;
        for mention in in_markdown(&said) {
            assert_eq!(fault(&mention), None, "{command}: {}", mention.line);
        }
        for flag in ["--all", "--full"].into_iter().filter(|it| said.contains(&format!("Use {it}")))
        {
            let whole = sandbox.cub(&format!("{command} {flag}")).ok();
            assert!(!whole.contains(&format!("Use {flag}")), "{command} {flag}\n{whole}");
            followed += 1;
        }
    }
    assert!(followed >= 6, "only {followed} reports were cut");
}

#[test]
fn a_wrong_command_is_caught_wherever_it_is_written() {
    let text = "Run `cub tsak` or `cub suggest\n--category <name> --nope`, not `cub completions`.\n\
                ```sh\ncd x && A=1 cub completions # Comment\ncub suggest -n N | head\n```\n\
                ```console\n$ cub man --bad\ncub said this\n```\n";
    let caught: Vec<_> = in_markdown(text)
        .into_iter()
        .filter(|mention| fault(mention).is_some())
        .map(|mention| mention.line)
        .collect();
    assert_eq!(
        caught,
        ["cub tsak", "cub suggest --category VALUE --nope", "cub completions", "cub man --bad"]
    );
}
