//! The ids that tasks name, as positions. Looking them up is half the cost of a graph, and most
//! edits change none.

use crate::model::task::Tasks;

pub struct Links {
    /// By task.
    pub parents: Vec<Option<u32>>,
    /// What is waited for and what waits, closed or not.
    pub written: Vec<(u32, u32)>,
    /// Each task that names an id which no task has, with that id.
    pub unknown: Vec<(usize, String)>,
}

impl Links {
    pub fn of(tasks: &Tasks) -> Self {
        let mut unknown = Vec::new();
        let mut find = |from: usize, id: &String| {
            let found = tasks.position(id);
            if found.is_none() {
                unknown.push((from, id.clone()));
            }
            found.map(|position| position as u32)
        };
        let parents = tasks.iter().enumerate();
        let parents = parents.map(|(index, task)| find(index, task.parent.as_ref()?)).collect();
        let mut written = Vec::new();
        for (index, task) in tasks.iter().enumerate() {
            let own = index as u32;
            written.extend(task.depends_on.iter().filter_map(|id| Some((find(index, id)?, own))));
            written.extend(task.blocks.iter().filter_map(|id| Some((own, find(index, id)?))));
        }
        Self { parents, written, unknown }
    }

    /// Whether the links of `before` are those of `after` too, where only `edited` differ.
    pub fn survive<'a>(
        before: &Tasks,
        after: &Tasks,
        mut edited: impl Iterator<Item = &'a String>,
    ) -> bool {
        edited.all(|id| {
            before.get(id).zip(after.get(id)).is_some_and(|(old, new)| {
                // A task's age decides its position.
                (old.created_at, &old.parent, &old.depends_on, &old.blocks)
                    == (new.created_at, &new.parent, &new.depends_on, &new.blocks)
            })
        })
    }
}
