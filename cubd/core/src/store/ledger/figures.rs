//! A few figures of each entry, which is all that a suggestion or a task write needs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use prost::Message;

use super::folder::file_name;
use super::{FOLDER, Row, path_of, usual_path};
use crate::base::Project;

#[derive(Clone, PartialEq, Message)]
pub struct AllFigures {
    /// In the order of their ids.
    #[prost(message, repeated, tag = 1)]
    pub entries: Vec<Figures>,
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

    /// `None` if only the journal has it.
    pub(super) fn file_name(&self) -> Option<String> {
        self.stamp.map(|_| self.other_name.clone().unwrap_or_else(|| file_name(&self.id)))
    }

    pub fn micro_usd(&self) -> i64 {
        micro_usd(self.cost_usd)
    }

    /// When it was finished, or last worked on.
    pub fn time(&self) -> Option<Timestamp> {
        Timestamp::from_microsecond(self.microsecond?).ok()
    }
}

impl AllFigures {
    /// What was spent on each day, in millionths of a dollar.
    pub fn micro_usd_by_day(&self) -> Vec<(Date, i64)> {
        let mut days = BTreeMap::<i64, i64>::new();
        for day in self.entries.iter().flat_map(|it| &it.days) {
            let total = days.entry(day.hours).or_default();
            *total = total.saturating_add(micro_usd(day.cost_usd));
        }
        let date = |hours| Date::ZERO.checked_add(SignedDuration::from_hours(hours)).ok();
        days.into_iter().filter_map(|(hours, total)| Some((date(hours)?, total))).collect()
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

fn micro_usd(dollars: f64) -> i64 {
    (dollars * 1e6).round() as i64
}
