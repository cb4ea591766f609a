//! `ledger/forensics/<session>.jsonl`: what a session did, one event a line, for people to read.
//!
//! cub reads a file only to take in a session that the journal has never seen.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use cub_proto::{Result, disk};
use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::base::files::{append_line, read_optional, read_text, with_extension, write_atomic};
use crate::base::{Project, clock, secrets};
use crate::model::event::{Event, Kind};
use crate::model::json;
use crate::store::ledger::file_stem;

const FOLDER: &str = "ledger/forensics";
/// Keys and kinds as the Python cub and cub 1.0 spelled them, and as we do.
const OLD_KEYS: [(&str, &str); 5] = [
    ("event_type", "event"),
    ("tool_name", "tool"),
    ("file_category", "category"),
    ("message_preview", "message"),
    ("anothers_since", "claimed_at"),
];
const OLD_KINDS: [(&str, &str); 2] =
    [("plan_write", "file_write"), ("session_finalize", "session_end")];

pub fn path_of(project: &Project, session_id: &str) -> PathBuf {
    project.path(FOLDER).join(format!("{}.jsonl", file_stem(session_id)))
}

pub fn session_of(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().as_encoded_bytes();
    percent_encoding::percent_decode(stem).decode_utf8_lossy().into_owned()
}

/// Every file that is not archived.
pub fn all(project: &Project) -> Vec<PathBuf> {
    with_extension(&project.path(FOLDER), "jsonl")
}

/// The journal has the events already, so a failure here costs only their copy.
pub fn append(project: &Project, events: &[Event]) {
    let mut by_session = BTreeMap::<&str, Vec<String>>::new();
    for event in events.iter().filter(|it| !it.session_id.is_empty() && it.kind != Kind::Heartbeat)
    {
        let line = serde_json::to_value(event).map(|it| secrets::clean_prose(it).to_string());
        by_session.entry(&event.session_id).or_default().extend(line);
    }
    // Appending would bring back a store that is gone.
    for (id, lines) in by_session.into_iter().filter(|_| project.store().path().is_dir()) {
        if let Err(failure) = append_line(&path_of(project, id), &lines.join("\n")) {
            tracing::warn!(%failure, "a session's forensics lack some events");
        }
    }
}

/// A file's events in today's terms. A line that is no event is passed over.
pub fn read(project: &Project, path: &Path) -> Vec<Event> {
    let text = read_text(path).ok().flatten().unwrap_or_default();
    let lines: Vec<Event> = text.lines().filter_map(parse).collect();
    let named = lines.iter().map(|event| &event.session_id).find(|id| !id.is_empty());
    let session_id = named.cloned().unwrap_or_else(|| session_of(path));
    let is_pythons = lines.iter().all(|event| event.event_id.is_empty() && event.harness.is_none());
    let last = lines.iter().map(|event| event.timestamp).max().filter(|_| is_pythons);

    let mut events = Vec::new();
    for mut event in lines {
        event.session_id.clone_from(&session_id);
        if is_pythons && event.transcript_path.is_some() {
            // It had hooks only for the first.
            event.harness = Some(cub_proto::harnesses::ALL[0].name.to_owned());
        }
        let mut files = None;
        match &mut event.kind {
            Kind::FileWrite { file_path, .. } => match project.own_file(Path::new(file_path)) {
                Some(relative) => *file_path = relative,
                None => continue,
            },
            Kind::TaskClaim(task) | Kind::TaskClose(task) | Kind::TaskRelease(task) => {
                task.actor = None;
                let has_files = !task.uncommitted.is_empty() || !task.changed.is_empty();
                files = has_files.then(|| Kind::FilesChanged(task.clone()));
            }
            _ => {}
        }
        let files = files.map(|kind| event.with_kind(kind));
        events.push(event);
        events.extend(files);
    }
    events.extend(last.map(|at| Event::new(&session_id, at, Kind::SessionImport)));
    events
}

/// Reads a line in any spelling that a cub has used.
pub fn parse(line: &str) -> Option<Event> {
    let mut keys: Map<String, Value> = serde_json::from_str(line).ok()?;
    keys.retain(|_, value| !value.is_null());
    for (old, new) in OLD_KEYS {
        if let Some(value) = keys.shift_remove(old) {
            keys.insert(new.into(), value);
        }
    }
    for (old, new) in OLD_KINDS {
        if let Some(kind) = keys.get_mut("event").filter(|kind| **kind == old) {
            *kind = new.into();
        }
    }
    // Only the lapse of a claim that someone else had taken still ends it.
    if keys.get("taken").is_some_and(|taken| taken == true) {
        keys.insert("event".into(), "task_release".into());
        keys.insert("from_outside".into(), true.into());
    }
    let time = clock::parse(keys.get("timestamp")?.as_str()?)?;
    keys.insert("timestamp".into(), time.to_string().into());
    json::read_as(&keys.into()).ok()
}

/// Packs the files of old sessions into one for this month, since each fills a block of its own.
pub fn archive(project: &Project, now: Timestamp, is_old: impl Fn(&str) -> bool) -> Result<()> {
    let folder = project.path(FOLDER).join("archive");
    let mut old = [with_extension(&folder, "jsonl"), all(project)].concat();
    old.retain(|path| is_old(&session_of(path)));
    if old.is_empty() {
        return Ok(());
    }
    let path = folder.join(format!("{}.jsonl.gz", now.strftime("%Y-%m")));
    // A gzip file may have any number of parts.
    let mut packed =
        GzEncoder::new(read_optional(&path)?.unwrap_or_default(), Compression::default());
    for file in &old {
        packed.write_all(read_optional(file)?.unwrap_or_default().trim_ascii_end())?;
        packed.write_all(b"\n")?;
    }
    write_atomic(&path, &packed.finish()?)?;
    old.iter().try_for_each(|file| disk::remove_file(file))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::event::TaskMove;

    #[test]
    fn a_line_reads_back_and_no_damage_to_it_panics() {
        let task = TaskMove { uncommitted: vec!["é.rs".into()], ..TaskMove::of("a") };
        let event = Event::new("s", Timestamp::UNIX_EPOCH, Kind::TaskClaim(task));
        let line = serde_json::to_string(&event).unwrap();
        assert_eq!(parse(&line), Some(event));
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let mut bytes = line.clone().into_bytes();
            bytes[random.usize(..line.len())] = random.u8(..);
            let damaged = parse(&String::from_utf8_lossy(&bytes));
            assert!(damaged.is_none_or(|event| !event.kind.name().is_empty()));
        }
    }
}
