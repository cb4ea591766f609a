//! `route-log.jsonl`: one line for each cub command that an agent ran.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use cub_proto::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use crate::base::files::{self, Draft, FileLock, Stamp};
use crate::base::secrets::redact;
use crate::base::{Project, clock, decode, locked};
use crate::model::routes::compile::Usage;
use crate::model::routes::{commands, shell};

const FILE: &str = "route-log.jsonl";
const MAX_COMMAND_BYTES: usize = 500;
/// The outbox is drained before any newer event is logged, so a second delivery follows the first
/// closely. This covers a few thousand lines.
const REPEAT_WINDOW_BYTES: u64 = 256 << 10;

/// What the log adds up to, and the stamp of the file for which that holds.
type Cache = Mutex<Option<(Stamp, Usage)>>;

#[derive(Deserialize)]
struct Line {
    #[serde(alias = "timestamp")]
    ts: String,
    #[serde(alias = "command")]
    cmd: String,
}

/// Exists only while no other thread or process changes the log.
pub struct Log<'a> {
    project: &'a Project,
    path: PathBuf,
    _lock: FileLock,
}

impl<'a> Log<'a> {
    pub fn lock(project: &'a Project) -> Result<Self> {
        let lock = FileLock::acquire(&project.store().create_local()?.join("routes.lock"))?;
        Ok(Self { project, path: project.path(FILE), _lock: lock })
    }

    /// Logs the invocations of one hook event, unless that event is there already.
    pub fn append(
        &self,
        event: &str,
        at: Timestamp,
        tool: &str,
        calls: &[&[String]],
    ) -> Result<()> {
        let before = Stamp::of(&self.path)?;
        if before.is_some() && self.recently_logged(event)? {
            return Ok(());
        }
        let at = Timestamp::from_second(at.as_second()).unwrap_or(at);
        let line = |words: &[String]| {
            let words: Vec<_> =
                words.iter().map(|word| redact(word, self.project.root())).collect();
            json!({"ts": clock::format(at), "cmd": spell(&words), "tool": tool, "event": event})
        };
        let lines: Vec<String> = calls.iter().map(|words| line(words).to_string()).collect();
        files::append_line(&self.path, &lines.join("\n"))?;

        let (after, cache) = (Stamp::of(&self.path)?, self.project.cache::<Cache>());
        let mut cached = locked(&cache);
        *cached = cached.take().filter(|it| Some(it.0) == before).and_then(|(_, mut usage)| {
            calls.iter().for_each(|words| usage.add(commands::route(words), at));
            Some((after?, usage))
        });
        Ok(())
    }

    fn recently_logged(&self, event: &str) -> Result<bool> {
        let mut file = fs_err::File::open(&self.path)?;
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(REPEAT_WINDOW_BYTES)))?;
        let mut tail = Vec::new();
        file.read_to_end(&mut tail)?;
        Ok(memchr::memmem::find(&tail, format!(r#""event":{}}}"#, json!(event)).as_bytes())
            .is_some())
    }

    /// Drops the entries that no longer count, and adds up the rest.
    pub fn trim(&self) -> Result<Usage> {
        let found = usage(self.project)?;
        let Some(cutoff) = found.cutoff().filter(|_| found.has_expired_entries()) else {
            return Ok(found);
        };
        let draft = Draft::write(&self.path, |file| {
            let mut kept = BufWriter::new(file);
            for line in lines(&self.path)? {
                let line = line?;
                if parse(&line).is_none_or(|(at, _)| at >= cutoff) {
                    kept.write_all(&line)?;
                    kept.write_all(b"\n")?;
                }
            }
            kept.flush()
        });
        draft?.publish()?;
        usage(self.project)
    }

    pub fn clear(&self) -> Result<()> {
        Stamp::of(&self.path)?.map_or(Ok(()), |_| files::write_atomic(&self.path, b""))
    }
}

/// What the log adds up to. The file is read again only if something else than this daemon changed it.
pub fn usage(project: &Project) -> Result<Usage> {
    let (path, cache) = (project.path(FILE), project.cache::<Cache>());
    let Some(stamp) = Stamp::of(&path)? else {
        return Ok(Usage::default());
    };
    if let Some((_, usage)) = locked(&cache).as_ref().filter(|(cached, _)| *cached == stamp) {
        return Ok(usage.clone());
    }
    let (mut usage, now) = (Usage::default(), clock::now());
    for line in lines(&path)? {
        if let Some((at, command)) = parse(&line?) {
            // One entry from a clock that ran ahead would make all others look too old to keep.
            let at = at.min(now);
            // The Python cub logged whole shell lines.
            for words in shell::invocations(&command) {
                usage.add(commands::route(&words), at);
            }
        }
    }
    *locked(&cache) = Some((stamp, usage.clone()));
    Ok(usage)
}

/// Makes the next read go to the file, since an edit within one tick of the clock keeps the stamp.
pub fn forget(project: &Project) {
    *locked(&project.cache::<Cache>()) = None;
}

fn lines(path: &Path) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>>> {
    if !path.is_file() {
        return Err(io::Error::other(format!("{} is not a regular file", path.display())));
    }
    Ok(BufReader::new(fs_err::File::open(path)?).split(b'\n'))
}

fn parse(line: &[u8]) -> Option<(Timestamp, String)> {
    let line: Line = serde_json::from_str(&decode(line)).ok()?;
    Some((clock::parse(&line.ts)?, line.cmd))
}

/// A line that the shell would split into these words again. Long arguments are left out.
fn spell(words: &[String]) -> String {
    let mut line = "cub".to_owned();
    for word in words {
        let is_plain =
            !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:,…".contains(c));
        let quoted = if is_plain { Ok(word.into()) } else { shlex::try_quote(word) };
        match quoted {
            Ok(word) if line.len() + word.len() < MAX_COMMAND_BYTES => line.extend([" ", &word]),
            _ if line.ends_with('…') => {}
            _ => line.push_str(" …"),
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_long_argument_is_left_out_and_the_flags_after_it_are_not() {
        let words = ["run".to_owned(), "x ".repeat(400), "--once".to_owned()];
        assert_eq!(spell(&words), "cub run … --once");
    }

    proptest! {
        #![proptest_config(crate::base::testing::seeded(1))]

        #[test]
        fn a_logged_command_reads_back_as_one_with_the_same_route(argument in "[a \n;'\"$(`é\\\\#!]{0,12}") {
            let words = ["task", "close", &argument].map(str::to_owned);
            let routes: Vec<_> = shell::invocations(&spell(&words)).iter().map(|words| commands::route(words)).collect();
            prop_assert_eq!(routes, [Some("cub task close".to_owned())]);
        }
    }
}
