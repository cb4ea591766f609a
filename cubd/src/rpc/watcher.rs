//! Turns file notifications into a warm cache and a stream of changes. No answer depends on it:
//! every request checks the files itself.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use cub_proto::v1::{Caller, Change};
use itertools::Itertools;
use notify::event::ModifyKind;
use notify::{
    Config, Event, EventKind, EventKindMask, PollWatcher, RecommendedWatcher, RecursiveMode,
    Watcher as _,
};
use tokio::sync::{Notify, broadcast};

use crate::base::{Project, clock, files};
use crate::services::backlog;
use crate::store::journal::{self, outbox};

pub const EVERYTHING: Change = Change { tasks: true, ledger: true, other: true };

/// A checkout or a write of ours is a burst of events, and should be one change.
const BURST: Duration = Duration::from_millis(30);
const REST: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(400);
/// Watches are a scarce resource of the user's, and `local/` can hold whole worktrees.
const MAX_LOCAL_FOLDERS: usize = 48;

pub struct Watcher {
    project: Arc<Project>,
    changes: broadcast::Sender<Change>,
    /// Told of any event, in the store or around it.
    pub stirred: Notify,
    running: AtomicBool,
    pub notified: AtomicBool,
}

type Events = mpsc::Receiver<notify::Result<Event>>;
type Source = Box<dyn notify::Watcher + Send>;

impl Watcher {
    pub fn new(project: Arc<Project>) -> Arc<Self> {
        let (stirred, running, notified) = Default::default();
        Arc::new(Self { project, changes: broadcast::Sender::new(16), stirred, running, notified })
    }

    /// Starts watching the store and `surroundings`, unless it already has.
    pub fn start(self: &Arc<Self>, surroundings: Vec<PathBuf>) {
        if self.running.swap(true, Ordering::SeqCst) {
            return;
        }
        let (watcher, mut watched) = (Arc::clone(self), Watched::default());
        match self.open(&surroundings, &mut watched) {
            Some((backend, events)) => {
                std::thread::spawn(move || watcher.relay(backend, &events, watched));
            }
            None => self.running.store(false, Ordering::SeqCst),
        }
    }

    pub fn subscribe(self: &Arc<Self>) -> broadcast::Receiver<Change> {
        let changes = self.changes.subscribe();
        self.start(Vec::new());
        changes
    }

    /// Polls where the system has no notifications left, but only for a listener's sake.
    fn open(&self, surroundings: &[PathBuf], watched: &mut Watched) -> Option<(Source, Events)> {
        let (sender, events) = mpsc::channel();
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let notified = RecommendedWatcher::new(sender.clone(), config).and_then(|mut backend| {
            for folder in surroundings {
                backend.watch(folder, RecursiveMode::NonRecursive)?;
            }
            watched.update(&mut backend, &self.project)?;
            Ok(backend)
        });
        match notified {
            Ok(backend) => {
                self.notified.store(true, Ordering::SeqCst);
                return Some((Box::new(backend), events));
            }
            Err(error) => tracing::warn!(%error, "no file notifications"),
        }
        if self.changes.receiver_count() == 0 {
            return None;
        }
        let mut backend =
            PollWatcher::new(sender, Config::default().with_poll_interval(POLL)).ok()?;
        *watched = Watched::default();
        watched.update(&mut backend, &self.project).ok()?;
        Some((Box::new(backend), events))
    }

    fn relay(&self, mut backend: Source, events: &Events, mut watched: Watched) {
        let journal = journal::folder(&self.project);
        let wait_at_rest = |_| {
            crate::base::heap::trim();
            events.recv()
        };
        while let Ok(first) = events.recv_timeout(REST).or_else(wait_at_rest) {
            std::thread::sleep(BURST);
            let (mut change, had_journal) = (Change::default(), watched.0.contains(&journal));
            let mut folders_changed = false;
            for event in std::iter::once(first).chain(events.try_iter()) {
                match event {
                    Ok(event) if !event.need_rescan() => {
                        let moved = !matches!(event.kind, EventKind::Modify(ModifyKind::Data(_)));
                        for path in &event.paths {
                            classify(self.project.store().path(), path, &mut change);
                            // A folder that was replaced has lost its watch.
                            folders_changed |= moved && (watched.0.remove(path) | path.is_dir());
                        }
                    }
                    _ => (change, folders_changed) = (EVERYTHING, true),
                }
            }
            self.stirred.notify_one();
            if folders_changed && let Err(error) = watched.update(&mut *backend, &self.project) {
                tracing::warn!(%error, "cannot watch a new folder");
            }
            // What was put in a new folder before it was watched gave no event.
            if folders_changed && watched.0.contains(&journal) != had_journal {
                change = EVERYTHING;
            }
            if change.tasks {
                // The next command reports any failure to someone who can act on it.
                let _ = backlog::load(&self.project, &Caller::default(), clock::now());
            }
            if change != Change::default() {
                let _ = self.changes.send(change);
            }
        }
    }
}

fn classify(store: &Path, path: &Path, change: &mut Change) {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if name == "tasks.jsonl" || name == crate::store::leases::FILE_NAME {
        change.tasks = true;
    } else if name == "journal.db-wal" || path.parent().is_some_and(|it| it.ends_with("outbox")) {
        (change.tasks, change.ledger) = (true, true);
    } else if let Ok(inside) = path.strip_prefix(store)
        && !name.ends_with(".tmp")
        && !name.ends_with(".lock")
    {
        change.ledger |= inside.starts_with("ledger");
        change.other |= !inside.starts_with("ledger");
    }
}

#[derive(Default)]
struct Watched(BTreeSet<PathBuf>);

impl Watched {
    fn update(
        &mut self,
        backend: &mut dyn notify::Watcher,
        project: &Project,
    ) -> notify::Result<()> {
        let wanted = folders_of(project);
        for gone in self.0.extract_if(.., |folder| !wanted.contains(folder)) {
            let _ = backend.unwatch(&gone);
        }
        for folder in &wanted - &self.0 {
            match backend.watch(&folder, RecursiveMode::NonRecursive) {
                Ok(()) => drop(self.0.insert(folder)),
                Err(error) if folder.is_dir() => return Err(error),
                Err(_) => {}
            }
        }
        Ok(())
    }
}

fn folders_of(project: &Project) -> BTreeSet<PathBuf> {
    let subfolders = |folder: &Path| -> Vec<PathBuf> {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.map(|entry| entry.path()).filter(|folder| !folder.join(".git").exists()).collect()
    };
    let kinds = subfolders(&project.store().local());
    let newest = kinds.iter().flat_map(|kind| subfolders(kind));
    let newest = newest.sorted_by_cached_key(|folder| Reverse(files::modified(folder)));

    let mut folders = BTreeSet::from([project.store().path().to_owned(), project.store().local()]);
    folders.extend(["ledger", "ledger/by-task", "ledger/forensics"].map(|name| project.path(name)));
    folders.extend(kinds.into_iter().chain(newest.take(MAX_LOCAL_FOLDERS)));
    folders.extend(project.siblings().iter().map(|sibling| outbox::folder(&sibling.store)));
    // Until there is a journal, the folder in which its own will appear.
    folders.extend(journal::folder(project).ancestors().find(|it| it.is_dir()).map(Path::to_owned));
    folders.retain(|folder| folder.is_dir());
    folders
}
