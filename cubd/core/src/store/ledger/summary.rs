//! A few figures of each entry, which is all that `status`, a suggestion and a task write need.
//!
//! Those of a large ledger are kept in `local/`, so that a new process need not parse every entry.

use std::collections::HashMap;
use std::fs::{DirEntry, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use prost::Message;
use rustix::fs::AtFlags;

use super::folder::{entry_files, file_stem};
use super::{FOLDER, Row, path_of, usual_path};
use crate::base::files::Stamp;
use crate::base::files::cached::{self, hash};
use crate::base::{Project, locked};

const FILE: &str = "ledger-summary.bin";
/// Up to this many files, looking at each costs too little to skip.
const FEW_FILES: usize = 300;
/// Files that a thread takes at once, so that it seldom waits for another.
const BATCH: usize = 128;
/// In place of a stamp that is too young to trust.
pub(super) const TOO_YOUNG: u64 = 0;

/// What a process keeps between calls.
#[derive(Default)]
pub struct Cache(pub Mutex<Option<Arc<Summary>>>);

#[derive(Clone, PartialEq, Message)]
pub struct Summary {
    /// Stands for the build, the time zone and the journal that it was made with.
    #[prost(fixed64, tag = 1)]
    pub origin: u64,
    /// The folder's stamp, if that vouches for every entry. It shows whatever cub or git writes,
    /// but not a file that is edited in place.
    #[prost(fixed64, optional, tag = 2)]
    pub folder: Option<u64>,
    /// It has the journal's attempts up to this one.
    #[prost(int64, tag = 3)]
    pub revision: i64,
    /// The ids to look at each time, since they can change with no new stamp or revision.
    #[prost(string, repeated, tag = 4)]
    pub recheck: Vec<String>,
    /// In the order of their ids.
    #[prost(message, repeated, tag = 5)]
    pub entries: Vec<Figures>,
    /// The sum of the files' stamps, which does show such an edit.
    #[prost(fixed64, tag = 6)]
    pub files: u64,
}

/// Of one entry, with the journal's attempts in it.
#[derive(Clone, PartialEq, Message)]
pub struct Figures {
    #[prost(string, tag = 1)]
    pub id: String,
    /// `None` if only the journal has it.
    #[prost(fixed64, optional, tag = 2)]
    pub stamp: Option<u64>,
    /// Its file's name, if another tool named that differently than we would.
    #[prost(string, optional, tag = 3)]
    pub other_name: Option<String>,
    /// The journal has an attempt that its file lacks.
    #[prost(bool, tag = 4)]
    pub is_behind: bool,
    #[prost(bool, tag = 5)]
    pub is_planning: bool,
    #[prost(uint32, tag = 6)]
    pub attempts: u32,
    #[prost(uint64, tag = 7)]
    pub tokens: u64,
    #[prost(uint64, tag = 8)]
    pub unpriced_tokens: u64,
    #[prost(double, tag = 9)]
    pub cost_usd: f64,
    #[prost(int64, optional, tag = 10)]
    microsecond: Option<i64>,
    #[prost(message, repeated, tag = 11)]
    days: Vec<DayCost>,
    #[prost(string, optional, tag = 12)]
    pub unreviewed_on: Option<String>,
    #[prost(bool, tag = 13)]
    pub has_unknown: bool,
}

#[derive(Clone, Copy, PartialEq, Message)]
struct DayCost {
    /// Since [`Date::ZERO`].
    #[prost(int64, tag = 1)]
    hours: i64,
    #[prost(double, tag = 2)]
    cost_usd: f64,
}

impl Figures {
    pub fn new(project: &Project, row: Row, stamp: Option<u64>, is_behind: bool) -> Self {
        let days = row.parts().filter_map(|(day, part)| {
            let hours = (*day)?.duration_since(Date::ZERO).as_hours();
            Some(DayCost { hours, cost_usd: part.cost?.dollars() })
        });
        let other_name = row.path.file_name().filter(|_| row.path != usual_path(project, &row.id));
        Self {
            stamp,
            other_name: other_name.map(|name| name.to_string_lossy().into_owned()),
            is_behind,
            is_planning: row.is_planning,
            attempts: row.attempts,
            tokens: row.tokens,
            unpriced_tokens: row.unpriced_tokens(),
            cost_usd: row.cost.dollars(),
            microsecond: row.at.map(Timestamp::as_microsecond),
            days: days.collect(),
            has_unknown: row.has_unknown,
            unreviewed_on: row.unreviewed_on,
            id: row.id,
        }
    }

    /// When it was finished, or last worked on.
    pub fn time(&self) -> Option<Timestamp> {
        Timestamp::from_microsecond(self.microsecond?).ok()
    }

    pub fn dollars_by_day(&self) -> impl Iterator<Item = (Date, f64)> {
        let day = |hours| Date::ZERO.checked_add(SignedDuration::from_hours(hours)).ok();
        self.days.iter().filter_map(move |it| Some((day(it.hours)?, it.cost_usd)))
    }
}

/// `None` if there is no such file. Take it before reading the file.
pub fn stamp(path: &Path) -> Option<u64> {
    let moment = SystemTime::now();
    Some(trusted(Stamp::of(path).ok()??, moment))
}

/// The same, without the walk along the whole path.
fn stamp_of_listed(file: &DirEntry) -> Option<u64> {
    let (moment, found) = (SystemTime::now(), file.metadata().ok()?);
    if found.is_symlink() { stamp(&file.path()) } else { Some(trusted((&found).into(), moment)) }
}

fn trusted(stamp: Stamp, moment: SystemTime) -> u64 {
    if stamp.is_settled_at(moment) { hash(stamp) } else { TOO_YOUNG }
}

impl Summary {
    /// Looks at the file of each entry, which spares listing a folder that is known to be the same.
    /// Threads can share that. What their calls return adds up to [`Self::files`], unless a file has
    /// changed or is no entry.
    pub fn sweep(&self, project: &Project) -> impl Fn() -> u64 + Sync {
        let (folder, moment) = (File::open(project.path(FOLDER)).ok(), SystemTime::now());
        let batches = Mutex::new(self.entries.chunks(BATCH));
        move || {
            let stamp = |entry: &Figures| {
                let name =
                    entry.other_name.clone().unwrap_or_else(|| file_stem(&entry.id) + ".json");
                let found = rustix::fs::statat(folder.as_ref()?, name, AtFlags::empty()).ok()?;
                Some(trusted((&found).into(), moment))
            };
            let entries = std::iter::from_fn(|| locked(&batches).next()).flatten();
            entries
                .filter(|entry| entry.stamp.is_some())
                .filter_map(stamp)
                .fold(0, u64::wrapping_add)
        }
    }

    /// An empty one, unless the file is whole and of this origin.
    pub fn load(project: &Project, origin: u64) -> Self {
        cached::load(&project.store().local().join(FILE), origin)
            .unwrap_or_else(|| Self { origin, ..Self::default() })
    }

    pub fn save(&self, project: &Project) {
        if self.entries.len() > FEW_FILES
            && let Ok(local) = project.store().create_local()
        {
            cached::save(&local.join(FILE), self.origin, self);
        }
    }

    /// Whether no file has come, gone or been replaced, where that can be told without a look at each.
    pub fn has_same_files(&self, project: &Project) -> bool {
        self.entries.len() > FEW_FILES
            && self.folder.is_some_and(|then| Some(then) == stamp(&project.path(FOLDER)))
    }

    /// Drops the entries whose files have changed. Returns their ids, and the files that are new to it.
    pub fn compare_files(&mut self, project: &Project) -> (Vec<String>, Vec<PathBuf>) {
        let folder = project.path(FOLDER);
        self.folder = stamp(&folder).filter(|&stamp| stamp != TOO_YOUNG);
        let known = self.entries.iter().enumerate();
        let mut unseen: HashMap<u64, usize> =
            known.filter_map(|(place, it)| Some((it.stamp?, place))).collect();
        let mut is_kept = Vec::from_iter(self.entries.iter().map(|it| it.stamp.is_none()));
        let mut new = Vec::new();
        self.files = 0;
        for file in entry_files(&folder) {
            let Some(stamp) = stamp_of_listed(&file) else { continue };
            self.files = self.files.wrapping_add(stamp);
            self.folder.take_if(|_| stamp == TOO_YOUNG);
            match unseen.remove(&stamp).filter(|_| stamp != TOO_YOUNG) {
                Some(place) => is_kept[place] = true,
                None => new.push(file.path()),
            }
        }
        new.sort();
        let mut is_kept = is_kept.into_iter();
        let dropped = self.entries.extract_if(.., |_| is_kept.next() == Some(false));
        (dropped.map(|it| it.id).collect(), new)
    }

    fn place(&self, id: &str) -> Result<usize, usize> {
        self.entries.binary_search_by(|it| it.id.as_str().cmp(id))
    }

    /// Takes an entry out, and returns the path of its file.
    pub fn take(&mut self, project: &Project, id: &str) -> PathBuf {
        let name = self.place(id).ok().and_then(|place| self.entries.remove(place).other_name);
        name.map_or_else(|| path_of(project, id), |name| project.path(FOLDER).join(name))
    }

    /// A copy of an entry's file, such as an editor or a sync tool leaves, counts for nothing.
    pub fn put(&mut self, figures: Figures) {
        match self.place(&figures.id) {
            Ok(place) if figures.other_name.is_some() && self.entries[place].stamp.is_some() => {}
            Ok(place) => self.entries[place] = figures,
            Err(place) => self.entries.insert(place, figures),
        }
    }
}
