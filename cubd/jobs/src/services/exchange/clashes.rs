//! Tells a newer version of a task from another task with the same id. The Python cub and Ralph
//! both count from 001, so two of their backlogs share ids.

use cub_proto::{Failure, Result};

use super::sources::Source;
use crate::model::json;
use crate::model::task::Tasks;

/// One clash with no dates to go by may be a task that was retitled, and gives a warning.
pub fn check(source: &Source, tasks: &Tasks) -> Result<Option<String>> {
    let mut clashes = source.records.iter().filter_map(|found| {
        let theirs = |key| json::text(&found.fields, key);
        let ours = tasks.get(&json::plain(found.fields.get("id")?))?;
        let dates = json::time(&found.fields, "created_at").zip(ours.created_at);
        let is_same = match dates {
            Some((created, here)) => created.duration_since(here).as_secs() == 0,
            None => !theirs("updated_at").is_empty(),
        };
        let is_alike = || {
            theirs("title").is_empty()
                || share_a_word(theirs("title"), &ours.title)
                || !theirs("description").is_empty()
                    && theirs("description") == ours.details().description
        };
        let (id, title, name) = (&ours.id, &ours.title, &source.name);
        let clash = || format!("{id} is `{title}` here and `{}` in {name}", theirs("title"));
        (!is_same && !is_alike()).then(|| (clash(), dates.is_some()))
    });
    let Some((first, is_dated)) = clashes.next() else { return Ok(None) };
    match clashes.count() {
        0 if !is_dated => Ok(Some(format!(
            "{first}, and they count as one task. If they are two, give one a new id"
        ))),
        more => {
            let ids = match more {
                0 => "an id belongs to another task".to_owned(),
                _ => format!("{} ids belong to other tasks", more + 1),
            };
            Err(Failure::conflict(format!("{ids} here: {first}"))
                .hint("Give the file's tasks new ids, then import again. Nothing was imported"))
        }
    }
}

/// Short words such as "add" and "the" say nothing.
fn share_a_word(a: &str, b: &str) -> bool {
    let (a, b) = (a.to_lowercase(), b.to_lowercase());
    let mut words = a.split(|character: char| !character.is_alphanumeric());
    a.contains(&b) || b.contains(&a) || words.any(|word| word.len() > 3 && b.contains(word))
}
