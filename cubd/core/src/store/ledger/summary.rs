//! The ledger's totals and each entry's figures.
//!
//! Those of a large ledger are kept in `local/`, so that a new process need not parse every entry.

use std::collections::HashMap;
use std::fs::{DirEntry, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use itertools::Itertools;
use prost::Message;
use rustix::fs::AtFlags;

use super::FOLDER;
use super::figures::{AllFigures, Figures};
use super::folder::entry_files;
use crate::base::Order;
use crate::base::files::Stamp;
use crate::base::files::cached::{self, hash};
use crate::base::{Project, locked};
use crate::model::cost::Usd;

const FILE: &str = "ledger-summary.bin";
/// Up to this many files, looking at each costs too little to skip.
const FEW_FILES: u32 = 300;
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
    /// [`AllFigures`], which `status` has no time to decode. The fields from `totals` on come from it.
    #[prost(bytes = "vec", tag = 5)]
    figures: Vec<u8>,
    /// The sum of the files' stamps, which does show such an edit.
    #[prost(fixed64, tag = 6)]
    pub files: u64,
    #[prost(message, required, tag = 7)]
    pub totals: Totals,
    /// The entries that wait for a review, or for an attempt that the journal has.
    #[prost(message, repeated, tag = 8)]
    pub waiting: Vec<Figures>,
    /// The names of the entries' files, in batches, with slashes between them.
    #[prost(string, repeated, tag = 9)]
    names: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Message)]
pub struct Totals {
    #[prost(uint32, tag = 1)]
    pub entries: u32,
    #[prost(double, tag = 2)]
    pub cost_usd: f64,
    #[prost(uint64, tag = 3)]
    pub tokens: u64,
    #[prost(uint64, tag = 4)]
    pub unpriced_tokens: u64,
    #[prost(bool, tag = 5)]
    pub has_unknown: bool,
    #[prost(uint32, tag = 6)]
    pub entries_in_files: u32,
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
    pub fn empty(origin: u64) -> Self {
        Self { origin, ..Self::default() }
    }

    /// A copy that waits for [`Self::set_figures`].
    pub fn without_figures(&self) -> Self {
        let Self { origin, folder, revision, files, .. } = *self;
        Self { origin, folder, revision, files, recheck: self.recheck.clone(), ..Self::default() }
    }

    pub fn figures(&self) -> AllFigures {
        AllFigures::decode(&self.figures[..]).expect("`set_figures` of this build wrote them")
    }

    pub fn set_figures(&mut self, all: &AllFigures) {
        let entries = || all.entries.iter();
        let sum = |figure: fn(&Figures) -> u64| entries().map(figure).fold(0, u64::saturating_add);
        self.totals = Totals {
            entries: entries().len() as u32,
            cost_usd: entries().map(|it| Usd::from(it.cost_usd)).sum::<Usd>().dollars(),
            tokens: sum(|it| it.tokens),
            unpriced_tokens: sum(|it| it.unpriced_tokens),
            has_unknown: entries().any(|it| it.has_unknown),
            entries_in_files: entries().filter(|it| it.stamp.is_some()).count() as u32,
        };
        self.waiting =
            entries().filter(|it| it.is_behind || it.unreviewed_on.is_some()).cloned().collect();
        let names = |batch: &[Figures]| batch.iter().filter_map(Figures::file_name).join("/");
        self.names = all.entries.chunks(BATCH).map(names).collect();
        self.figures = all.encode_to_vec();
    }

    fn is_large(&self) -> bool {
        self.totals.entries > FEW_FILES
    }

    /// Looks at the file of each entry, which spares listing a folder that is known to be the same.
    /// Threads can share that. What their calls return adds up to [`Self::files`], unless a file has
    /// changed or is no entry.
    pub fn sweep(&self, project: &Project) -> impl Fn() -> u64 + Sync {
        let (path, moment) = (project.path(FOLDER), SystemTime::now());
        let batches = Mutex::new(self.names.iter());
        move || {
            // Threads that share a descriptor would take turns at its count of users.
            let folder = File::open(&path).ok();
            let stamp = |name: &str| {
                let found = rustix::fs::statat(folder.as_ref()?, name, AtFlags::empty()).ok()?;
                Some(trusted((&found).into(), moment))
            };
            let batches = std::iter::from_fn(|| locked(&batches).next());
            batches.flat_map(|batch| batch.split('/')).filter_map(stamp).fold(0, u64::wrapping_add)
        }
    }

    /// An empty one, unless the file is whole and of this origin.
    pub fn load(project: &Project, origin: u64) -> Self {
        cached::load(&project.store().local().join(FILE), origin).unwrap_or(Self::empty(origin))
    }

    pub fn save(&self, project: &Project) {
        if self.is_large()
            && let Ok(local) = project.store().create_local()
        {
            cached::save(&local.join(FILE), self.origin, self);
        }
    }

    /// Whether no file has come, gone or been replaced, where that can be told without a look at each.
    pub fn has_same_files(&self, project: &Project) -> bool {
        self.is_large()
            && self.folder.is_some_and(|then| Some(then) == stamp(&project.path(FOLDER)))
    }

    /// Drops the entries whose files have changed. Returns their ids, and the files that are new to it.
    pub fn compare_files(
        &mut self,
        project: &Project,
        AllFigures { entries }: &mut AllFigures,
    ) -> (Vec<String>, Vec<PathBuf>) {
        let folder = project.path(FOLDER);
        self.folder = stamp(&folder).filter(|&stamp| stamp != TOO_YOUNG);
        let known = entries.iter().enumerate();
        let mut unseen: HashMap<u64, usize> =
            known.filter_map(|(place, it)| Some((it.stamp?, place))).collect();
        let mut is_kept = Vec::from_iter(entries.iter().map(|it| it.stamp.is_none()));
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
        new.order();
        let mut is_kept = is_kept.into_iter();
        let dropped = entries.extract_if(.., |_| is_kept.next() == Some(false));
        (dropped.map(|it| it.id).collect(), new)
    }
}
