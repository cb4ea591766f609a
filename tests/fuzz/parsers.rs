//! Each parser, with what must hold of its result for any input. None may panic.

use std::path::Path;

use cub_proto::Store;
use cub_proto::v1::{BacklogFile, BacklogFormat, ImportRequest, MergeFileRequest};
use cubd::agents::{self, replay};
use cubd::base::Project;
use cubd::base::decode;
use cubd::base::git::Git;
use cubd::model::cost::transcript::Transcript;
use cubd::model::cost::{Lifetime, Prices, charges};
use cubd::model::formats::matching::{Known, origins};
use cubd::model::formats::{self, Document, Item, Status};
use cubd::model::graph::{Blockage, Graph, States};
use cubd::model::routes;
use cubd::model::task::origin::Origin;
use cubd::services::{exchange, plan};
use cubd::store::boxes::Checklist;
use cubd::store::ledger::{merge_entries, parse_entry};
use cubd::store::tasks::TaskFile;
use jiff::Timestamp;

pub type Parser = fn(&[u8]);

/// A parser's first inputs are in `seeds/NAME/`.
pub const ALL: [(&str, Parser); 10] = [
    ("hook", hook),
    ("import", import),
    ("ledger", ledger),
    ("lists", lists),
    ("merge", merge),
    ("plan", plan),
    ("shell", shell),
    ("stream", stream),
    ("tasks", tasks),
    ("transcript", transcript),
];

const NOWHERE: &str = "/no/such/project";

fn tasks(bytes: &[u8]) {
    let file = TaskFile::parse(bytes.to_vec().into());
    let everything: Vec<usize> = (0..file.tasks.len()).collect();
    if let Ok(graph) = Graph::of(&file.tasks) {
        States::of(&graph, &file.tasks, jiff::civil::date(2026, 1, 1), &[]);
        Blockage::of(&graph, &file.tasks, &everything);
        assert!(
            graph.unblocks(&everything).iter().all(|count| (*count as usize) < everything.len())
        );
    }

    let rewritten = file.tasks.iter().map(|task| {
        let mut record = task.record();
        record.normalise();
        (task.id.clone(), Some(record))
    });
    let written = file.spliced(&rewritten.collect()).unwrap();
    let reread = TaskFile::parse(written.chunks().collect::<Vec<_>>().concat().into());
    for task in file.tasks.iter() {
        let again = reread.tasks.get(&task.id).unwrap();
        assert_eq!((&again.title, again.status), (&task.title, task.status));
        assert_eq!((&again.depends_on, &again.parent), (&task.depends_on, &task.parent));
    }
}

fn import(bytes: &[u8]) {
    let file =
        BacklogFile { name: "backlog".into(), content: bytes.to_vec(), ..Default::default() };
    let request = ImportRequest { caller: None, file: Some(file), dry_run: true };
    let project = Project::new(Store::at(&Path::new(NOWHERE).join(".cub")));
    match exchange::import(&project, &request, Timestamp::UNIX_EPOCH) {
        Ok(response) => assert_eq!(response.files.len(), 1),
        Err(failure) => assert!(!failure.hints.is_empty(), "{failure} says nothing to do"),
    }
}

/// Every reader gets every input, whether or not it would claim it.
fn lists(bytes: &[u8]) {
    import(bytes);
    let text = decode(bytes);
    let document = Document::new("tasks.md", &text);
    let all = (0..).map_while(|number| BacklogFormat::try_from(number).ok());
    for reader in all.filter_map(|format| formats::reader_named(format.name())) {
        let Ok(list) = reader.read(&document) else { continue };
        for (at, item) in list.items.iter().enumerate() {
            assert!(!item.title.is_empty());
            let mut links = item.depends_on.iter().chain(&item.parent);
            assert!(links.all(|link| link.item().is_none_or(|other| other < at)));
            for mark in &item.boxes {
                assert!(text[..mark.start].ends_with('[') && text[mark.end..].starts_with(']'));
            }
        }
        if let Some(ticked) = with_every_box_ticked(bytes, reader.format(), &list.items) {
            let after = reader.read(&Document::new("tasks.md", &decode(&ticked))).unwrap().items;
            assert_eq!(after.len(), list.items.len());
            assert!(after.iter().all(|item| item.boxes.is_empty() || item.status == Status::Done));
        }
    }
}

fn with_every_box_ticked(bytes: &[u8], format: BacklogFormat, items: &[Item]) -> Option<Vec<u8>> {
    let placed =
        |origin| Origin { format: format.name().into(), list: "tasks.md".into(), ..origin };
    let origins = Vec::from_iter(origins(items).into_iter().map(placed));
    let known = items.iter().zip(&origins).map(|(item, origin)| Known {
        origin,
        title: &item.title,
        is_closed: true,
        is_epic: item.is_epic(),
    });
    let checklist = Checklist::read(bytes, &Vec::from_iter(known)).ok()?;
    Some(checklist.with(&Vec::from_iter((0..items.len()).map(|at| (at, true)))))
}

fn hook(bytes: &[u8]) {
    if let Some(event) = cub_hook_shim::event_of(bytes) {
        assert!(!event.id.is_empty());
    }
}

fn shell(bytes: &[u8]) {
    let text = decode(bytes);
    for words in routes::shell::invocations(&text) {
        assert!(routes::commands::route(&words).is_none_or(|route| route.starts_with("cub")));
    }
    routes::table::render(&text, &routes::table::parse(&text));
}

/// However the harness's writes were cut, the same calls are found.
fn transcript(bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("own.jsonl");
    for harness in agents::ALL.iter().map(|harness| harness.name()) {
        let [mut whole, mut in_steps] = [(); 2].map(|()| Transcript::default());
        for part in [&bytes[..bytes.len() / 2], bytes] {
            std::fs::write(&path, part).unwrap();
            agents::transcript::read(&mut in_steps, harness, &path);
        }
        agents::transcript::read(&mut whole, harness, &path);
        assert!(whole.calls.len() <= in_steps.calls.len());
        charges(&whole, &Lifetime::default(), &Prices::default());
    }
}

fn stream(bytes: &[u8]) {
    for harness in agents::ALL {
        let (spend, _) = replay(harness, bytes).unwrap();
        assert!(spend.cost().dollars() >= 0.0);
    }
}

fn plan(bytes: &[u8]) {
    match plan::parse::parse(&decode(bytes)) {
        Ok(plan) => {
            assert!(plan.items.iter().any(|item| !item.is_epic));
            assert!(plan.items.iter().all(|item| !item.title.is_empty()));
            let _ = plan::parse::resolve(&plan.items, &|_| false);
        }
        Err(problems) => assert!(problems[0].line > 0),
    }
}

/// The input is the base, our side and their side, with `~~~` between them.
fn merge(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let mut parts = text.split("~~~\n").map(|part| part.as_bytes().to_vec());
    let [base, ours, theirs] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let mut request = MergeFileRequest { base, ours, theirs, ..MergeFileRequest::default() };
    for path in ["tasks.jsonl", "deleted.jsonl", "learned-routes.md", "branches.json"] {
        path.clone_into(&mut request.path);
        let merged = cubd::services::merge::merge_file(&Git::at(Path::new(NOWHERE)), &request);
        if let (Ok(merged), "tasks.jsonl") = (merged, path) {
            let [ours, theirs, merged] = [&request.ours, &request.theirs, &merged.merged]
                .map(|bytes| TaskFile::parse(bytes.clone().into()));
            let is_tidy = ours.problems.is_empty() && theirs.problems.is_empty();
            for task in ours.tasks.iter().filter(|task| theirs.tasks.get(&task.id).is_some()) {
                assert!(!is_tidy || merged.tasks.get(&task.id).is_some(), "{} was lost", task.id);
            }
        }
    }
}

fn ledger(bytes: &[u8]) {
    if parse_entry(bytes).is_ok() {
        parse_entry(&merge_entries(None, bytes, bytes).unwrap()).unwrap();
    }
}
