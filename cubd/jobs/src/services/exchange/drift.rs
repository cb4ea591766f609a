//! Where `.beads/issues.jsonl` and our backlog differ, for a team that uses both.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Mutex;
use std::time::SystemTime;

use cub_proto::Result;
use cub_proto::v1::Caller;
use jiff::Timestamp;

use super::compare::{DELETED_HERE, KEPT_HERE, Ours, Verdict, compare};
use super::{import, sources};
use crate::base::files::Stamp;
use crate::base::{Project, locked};
use crate::model::task::Task;
use crate::services::backlog;
use crate::store::tasks::{FILE_NAME, deleted};

const IDS_NAMED: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Drift {
    /// Such as "2 only in beads (bd-7, bd-9), 1 newer here (bd-2)".
    pub summary: String,
    /// The command that narrows the gap.
    pub fix: String,
}

type LastAnswer = Mutex<Option<([Option<Stamp>; 3], Option<Drift>)>>;

/// `None` unless `backend.mode` is `both` and the two differ.
pub fn find(project: &Project, caller: &Caller, now: Timestamp) -> Option<Drift> {
    let mode: String = project.config(caller).ok()?.get("backend.mode").ok()?;
    let path = mode.eq_ignore_ascii_case("both").then(|| sources::beads_file(project.root()))??;
    let cache = project.cache::<LastAnswer>();
    let mut last = locked(&cache);
    let moment = SystemTime::now();
    let stamps = [path.clone(), project.path(FILE_NAME), project.path(deleted::FILE_NAME)]
        .map(|path| Stamp::of(&path).ok().flatten());
    if let Some((_, drift)) = last.as_ref().filter(|(known, _)| *known == stamps) {
        return drift.clone();
    }
    match measure(project, caller, &path, now) {
        Ok(drift) => {
            let is_settled = stamps.iter().flatten().all(|stamp| stamp.is_settled_at(moment));
            *last = is_settled.then(|| (stamps, drift.clone()));
            drift
        }
        Err(failure) => Some(Drift {
            summary: format!("cannot be compared: {failure}"),
            fix: "cub import --dry-run".to_owned(),
        }),
    }
}

fn measure(
    project: &Project,
    caller: &Caller,
    path: &Path,
    now: Timestamp,
) -> Result<Option<Drift>> {
    let backlog = backlog::load(project, caller, now)?;
    let tasks = backlog.tasks();
    let ours = Ours {
        tasks,
        record: &|id| tasks.get(id).map(Task::record),
        deleted: &deleted::ids(project)?,
        prefix: &backlog::id_prefix(project, caller, tasks)?,
        exported_at: None,
    };
    let verdicts = compare(&import::read(project, path)?, &ours, now, &mut Vec::new())?;
    let those = |wanted: fn(&Verdict) -> bool| -> Vec<&str> {
        verdicts.iter().filter(|(_, verdict)| wanted(verdict)).map(|(id, _)| id.as_str()).collect()
    };
    let in_beads: HashSet<&str> = those(|_| true).into_iter().collect();
    let theirs = [
        ("only in beads", those(|verdict| matches!(verdict, Verdict::Create(_)))),
        ("newer in beads", those(|verdict| matches!(verdict, Verdict::Update { .. }))),
        ("deleted in beads", those(|verdict| matches!(verdict, Verdict::Delete))),
    ];
    let ids = tasks.iter().map(|task| task.id.as_str());
    let newer = those(|verdict| matches!(verdict, Verdict::NewerHere(_) | Verdict::NothingNew(_)));
    let deleted = those(|verdict| matches!(verdict, Verdict::Skip(why) if why == DELETED_HERE));
    let kept = those(|verdict| matches!(verdict, Verdict::Skip(why) if why == KEPT_HERE));
    let here = [
        ("only here", ids.filter(|id| !in_beads.contains(id)).collect()),
        ("newer here", newer),
        ("deleted here", deleted),
        ("deleted in beads but kept here", kept),
    ];
    let phrase = |(what, ids): &(&str, Vec<&str>)| {
        let more = if ids.len() > IDS_NAMED { ", …" } else { "" };
        format!("{} {what} ({}{more})", ids.len(), ids[..ids.len().min(IDS_NAMED)].join(", "))
    };
    let phrases: Vec<String> =
        theirs.iter().chain(&here).filter(|(_, ids)| !ids.is_empty()).map(phrase).collect();
    let differs = |kinds: &[(&str, Vec<&str>)]| kinds.iter().any(|(_, ids)| !ids.is_empty());
    let quoted = |id| shlex::try_quote(id).unwrap_or_default();
    let fix = match (here[2].1.first(), here[3].1.first()) {
        _ if differs(&theirs) => "cub import".to_owned(),
        // An export would bring it back in beads.
        (_, Some(id)) => format!("cub task delete {}", quoted(id)),
        // An export cannot say that a task is gone.
        (Some(id), _) if !differs(&here[..2]) => format!("bd delete {}", quoted(id)),
        _ => "cub export | bd import".to_owned(),
    };
    Ok((!phrases.is_empty()).then(|| Drift { summary: phrases.join(", "), fix }))
}
