//! Finds the cub commands that a shell line really runs.

use std::ops::ControlFlow::{Break, Continue};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

/// Stands for a word that only the shell could work out, such as `"$id"`.
const COMPUTED: &str = "…";
/// How many `sh -c` inside each other are followed.
const MAX_NESTING: usize = 3;
/// Bounds the parser's work on broken input. It reports progress every hundred steps or so.
const MAX_PROGRESS_REPORTS: u32 = 20_000;
const MAX_INVOCATIONS: usize = 1000;

/// Programs that run the rest of their words, each with its options that take a value.
const WRAPPERS: [(&str, &[&str]); 10] = [
    ("command", &[]),
    ("env", &["-u", "-C"]),
    ("exec", &["-a"]),
    ("nice", &["-n"]),
    ("nohup", &[]),
    ("stdbuf", &["-i", "-o", "-e"]),
    ("sudo", &["-u", "-g"]),
    ("time", &["-f", "-o"]),
    ("timeout", &["-k", "-s"]),
    ("xargs", &["-I", "-n", "-P", "-L", "-d"]),
];

/// The words after `cub` in each invocation, in order. Assignments and redirections are left out.
pub fn invocations(line: &str) -> Vec<Vec<String>> {
    let mut found = Vec::new();
    collect(line, 0, &mut found);
    found.truncate(MAX_INVOCATIONS);
    found
}

fn collect(line: &str, nesting: usize, found: &mut Vec<Vec<String>>) {
    if !line.contains("cub") || nesting > MAX_NESTING {
        return;
    }
    // Most lines are nothing but plain words, and need no parser.
    if line.starts_with("cub ")
        && line.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -_./".contains(&byte))
    {
        return found.push(line.split_whitespace().skip(1).map(str::to_owned).collect());
    }
    let Some(tree) = parse(line) else { return };
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        if node.kind() == "command" {
            match without_wrappers(&words(node, line)) {
                [program, rest @ ..] if name(program) == "cub" => found.push(rest.to_vec()),
                [program, option, script, ..] if is_shell_with_script(name(program), option) => {
                    collect(script, nesting + 1, found);
                }
                _ => {}
            }
        }
        if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

fn parse(line: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let mut reports = 0;
    let mut keep_going = |_: &ParseState| {
        reports += 1;
        if reports < MAX_PROGRESS_REPORTS { Continue(()) } else { Break(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut keep_going);
    let mut text_from = |offset: usize, _| line.as_bytes().get(offset..).unwrap_or_default();
    parser.parse_with_options(&mut text_from, None, Some(options))
}

fn words(command: Node, line: &str) -> Vec<String> {
    let program = command.child_by_field_name("name").and_then(|name| name.named_child(0));
    let mut cursor = command.walk();
    let arguments = command.children_by_field_name("argument", &mut cursor);
    program.into_iter().chain(arguments).map(|word| unquoted(word, line)).collect()
}

fn unquoted(word: Node, line: &str) -> String {
    let text = line.get(word.byte_range()).unwrap_or_default();
    if !is_computed(word)
        && let Some([plain]) = shlex::split(text).as_deref()
    {
        return plain.clone();
    }
    // What is known of `"$HOME/bin/cub"`, `NAME=$value` and `--task=$id` is enough to place them.
    match text.split_once('=') {
        _ if text.trim_end_matches('"').ends_with("/cub") => format!("{COMPUTED}/cub"),
        Some((key, _)) if key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) => {
            format!("{key}={COMPUTED}")
        }
        _ => COMPUTED.to_owned(),
    }
}

/// Recurses twice at most: a concatenation holds strings, and those hold neither.
fn is_computed(word: Node) -> bool {
    match word.kind() {
        "word" | "number" | "raw_string" | "string_content" => false,
        "string" | "concatenation" => word.named_children(&mut word.walk()).any(is_computed),
        _ => true,
    }
}

/// From `env A=1 timeout 5 cub status`, `cub status`.
fn without_wrappers(mut words: &[String]) -> &[String] {
    while let [program, rest @ ..] = words
        && let Some(&(wrapper, takes_value)) =
            WRAPPERS.iter().find(|(wrapper, _)| *wrapper == name(program))
    {
        words = rest;
        while let [word, rest @ ..] = words {
            let only_looks_it_up = wrapper == "command" && word.eq_ignore_ascii_case("-v");
            let is_duration = word.starts_with(|c: char| c.is_ascii_digit());
            if only_looks_it_up {
                return &[];
            } else if takes_value.contains(&word.as_str()) {
                words = rest.get(1..).unwrap_or_default();
            } else if word.starts_with('-') || word.contains('=') || is_duration {
                words = rest;
            } else {
                break;
            }
        }
    }
    words
}

fn is_shell_with_script(program: &str, option: &str) -> bool {
    matches!(program, "sh" | "bash" | "zsh" | "dash")
        && option.starts_with('-')
        && option.ends_with('c')
}

fn name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[track_caller]
    fn check(line: &str, expected: &[&str]) {
        let found: Vec<String> = invocations(line).iter().map(|words| words.join("|")).collect();
        assert_eq!(found, expected, "{line}");
    }

    #[test]
    fn finds_cub_wherever_the_shell_would_run_it() {
        check("cub task  ready", &["task|ready"]);
        check("cd x && FOO=1 cub task ready | head", &["task|ready"]);
        check(
            "cub status; (cub task list 2>&1 >out) || cub doctor &",
            &["status", "task|list", "doctor"],
        );
        check("echo \"now: $(cub status)\" `cub suggest`", &["status", "suggest"]);
        check(
            "if cub status\nthen for i in 1; do cub task show $i; done; fi",
            &["status", "task|show|…"],
        );
        check("ID=$(cub task claim --next)", &["task|claim|--next"]);
        check("cat <<EOF >a && cub status\ncub doctor\nEOF\ncub graph", &["status", "graph"]);
        check("cub task \\\n  ready", &["task|ready"]);
    }

    #[test]
    fn sees_through_paths_and_wrappers() {
        check(
            "/usr/bin/cub status; ~/bin/cub graph; \"$HOME/bin/cub\" doctor",
            &["status", "graph", "doctor"],
        );
        check("env -u X KEY=$secret timeout -k 1 5s cub status", &["status"]);
        check("time cub status; command cub graph", &["status", "graph"]);
        check("bash -lc 'cd x && cub status'", &["status"]);
        check("ls | xargs -n 1 cub task show", &["task|show"]);
    }

    #[test]
    fn talk_about_cub_is_not_an_invocation() {
        for line in [
            "echo \"cub status\"",
            "echo cub status",
            "git commit -m 'x; cub status'",
            "cat <<EOF\ncub status\nEOF",
            "cat <<'EOF'\n$(cub status)\nEOF",
            "ls # && cub status",
            "command -v cub; which cub; cd cub",
            "cubd --store x; cub-hook; scub status",
            "X='cub status'",
        ] {
            check(line, &[]);
        }
    }

    #[test]
    fn words_lose_their_quotes_and_keep_no_values_of_variables() {
        check("'cub' task close a-1 -r \"it's done\"", &["task|close|a-1|-r|it's done"]);
        check("TOKEN=secret cub run --task=$id \"$(cat key)\"", &["run|--task=…|…"]);
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        check(&format!("{}cub status{}", "( ".repeat(20_000), " )".repeat(20_000)), &["status"]);
    }

    proptest! {
        #![proptest_config(crate::base::testing::seeded(1))]

        #[test]
        fn garbage_gives_no_more_invocations_than_it_names(line in "(cub|env |sh -c |<<E|[ \n;&|$(){}'\"`=é\\\\aE]){0,30}") {
            prop_assert!(invocations(&line).len() <= line.matches("cub").count());
        }
    }
}
