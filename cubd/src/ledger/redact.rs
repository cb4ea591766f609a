//! Keeping home paths and secrets out of tracked files.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::update::Update;

const HIDDEN: &str = "[redacted]";

fn pattern(alternatives: &[&str]) -> Regex {
    Regex::new(&alternatives.join("|")).expect("the patterns are constant")
}

/// Secrets that have a shape of their own.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*-----|\z)",
        r"(?-u:\b)(?:sk-|[sr]k_live_|gh[opsur]_|github_pat_|glpat-|xox[abprs]-|npm_|hf_|AIza)[A-Za-z0-9_-]{16,}",
        r"(?-u:\b)A[KS]IA[A-Z0-9]{16}",
        r"(?-u:\b)eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]+",
    ])
});

/// Secrets that what precedes them gives away. That part is kept.
static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r#"(?<assigned>(?i-u:api[_-]?key|access[_-]?key|secret|token|passw(?:or)?d)(?:=["']?|["']?: *["']))[^\s"']{6,}"#,
        r"(?<scheme>(?-u:\b)(?:Bearer|Authorization: Basic) )[A-Za-z0-9._~+/=-]{16,}",
        r"(?<user>://[^\s/:@]+:)[^\s/@]+(?<host>@)",
    ])
});

static HOME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[r#"(?<before>^|file://|[\s"'`=:(\[])(?:/(?:home|Users)/[^/\s"'`)]+|/root(?-u:\b))"#])
});

/// `text` with the project's paths made relative, home folders as `~`, and no secrets.
pub fn redact(text: &str, root: &Path) -> String {
    // Every pattern needs one of these or a long word, and compiling them takes a while.
    if !text.contains(['/', '=', ':'])
        && !text.contains("-----")
        && text.split_whitespace().all(|word| word.len() < 16)
    {
        return text.to_owned();
    }
    let mut text = text.to_owned();
    for (folder, short) in [(Some(root), ""), (std::env::home_dir().as_deref(), "~/")] {
        // Shorter paths, such as /app, also occur inside relative ones.
        if let Some(folder) = folder.filter(|folder| folder.components().count() > 2) {
            text = text.replace(&format!("{}/", folder.display()), short);
        }
    }
    let text = HOME.replace_all(&text, "${before}~");
    let text = KEY.replace_all(&text, HIDDEN);
    LABELLED
        .replace_all(&text, format!("${{assigned}}${{scheme}}${{user}}{HIDDEN}${{host}}"))
        .into_owned()
}

impl Update {
    /// The same news, fit for a tracked file.
    pub(super) fn redacted(mut self, root: &Path) -> Self {
        let mut texts = vec![&mut self.title];
        texts.extend(self.spec_file.iter_mut().chain(&mut self.plan_file));
        texts
            .extend(self.task.iter_mut().flat_map(|task| [&mut task.title, &mut task.description]));
        texts.extend(self.attempt.iter_mut().flat_map(|attempt| &mut attempt.error_summary));
        texts.extend(self.commits.iter_mut().map(|commit| &mut commit.message));
        texts.extend(self.verification.iter_mut().flat_map(|verification| &mut verification.notes));
        texts.extend(self.finish.iter_mut().map(|finish| &mut finish.reason));
        for text in texts {
            *text = redact(text, root);
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str, expected: &str) {
        assert_eq!(redact(text, Path::new("/home/ada/shop")), expected);
        assert_eq!(
            redact(expected, Path::new("/home/ada/shop")),
            expected,
            "a second pass changes nothing"
        );
    }

    #[test]
    fn paths_lose_their_home() {
        check("see /home/ada/shop/src/a.rs and /Users/bo/notes.md", "see src/a.rs and ~/notes.md");
        check("(/root/.ssh)", "(~/.ssh)");
    }

    #[test]
    fn secrets_are_hidden() {
        check(&format!("used sk-ant-{}", "a1".repeat(12)), "used [redacted]");
        check("ran API_TOKEN=hunter22 make", "ran API_TOKEN=[redacted] make");
        check(r#"{"password": "hunter22"}"#, r#"{"password": "[redacted]"}"#);
        check("postgres://app:hunter22@db/shop", "postgres://app:[redacted]@db/shop");
        check(
            "-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY----- done",
            "[redacted] done",
        );
    }

    #[test]
    fn prose_is_left_alone() {
        for text in [
            "Refresh the token: expired ones fail",
            "src/home/page.tsx",
            "task-management-overview-page",
        ] {
            check(text, text);
        }
    }
}
