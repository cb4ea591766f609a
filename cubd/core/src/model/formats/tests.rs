use serde_json::json;

use super::matching::{self, Known};
use super::*;

const SPEC_KIT: &str = "specs/001-export/tasks.md";
const KIRO: &str = ".kiro/specs/lists/tasks.md";
const TASK_MASTER: &str = ".taskmaster/tasks/tasks.json";

fn try_read(path: &str, text: &str) -> Result<List, Problem> {
    let document = Document::new(path, text);
    reader_for_import(&document).expect("a reader claims it").read(&document)
}

#[track_caller]
fn read(path: &str, text: &str) -> List {
    try_read(path, text).unwrap()
}

/// Each task's title, then `:status` unless it is open, and `<` before the tasks that it waits for.
/// As in the graph, those include what the epics above it wait for.
#[track_caller]
fn tasks(path: &str, text: &str) -> String {
    let items = read(path, text).items;
    let at = |link: &Link| match link {
        Link::Item(at) => *at,
        Link::Key(key) => items.iter().position(|item| item.key == *key).unwrap(),
    };
    let word = |item: &Item| {
        let lineage = std::iter::successors(Some(item), |it| Some(&items[at(it.parent.as_ref()?)]));
        let waits = lineage.flat_map(|it| &it.depends_on).map(|link| &items[at(link)].title);
        let waits = waits.sorted().dedup().join(",");
        let status = format!(":{:?}", item.status).to_lowercase().replace(":open", "");
        format!("{}{status}{}{waits}", item.title, if waits.is_empty() { "" } else { "<" })
    };
    items.iter().filter(|item| !item.is_epic()).map(word).join(" ")
}

fn doubts(path: &str, text: &str) -> Vec<usize> {
    read(path, text).doubts.iter().map(|doubt| doubt.line).collect()
}

fn named<'a>(list: &'a List, title: &str) -> &'a Item {
    list.items.iter().find(|item| item.title == title).unwrap()
}

#[test]
fn a_format_is_known_by_its_place_or_its_content_and_other_plans_by_none() {
    let format = |path, text| reader_for(&Document::new(path, text)).map(|it| it.format().name());
    for (path, text, expected) in [
        ("a.md", "- [ ] T001 A", Some("spec-kit")),
        ("a.md", "## 1. A\n- [ ] 1.1 B", Some("OpenSpec")),
        ("openspec/changes/a/tasks.md", "- [ ] A", Some("OpenSpec")),
        ("a.md", "- [ ] 1. A\n- [ ] 1.1 B", Some("Kiro")),
        (KIRO, "- [ ] 1.1 A", Some("Kiro")),
        ("a.md", "### Task 1: A\n**Files:**\n- [ ] B", Some("step plan")),
        ("TODO.md", "- A", Some("checklist")),
        ("a.json", r#"{"master": {"tasks": []}}"#, Some("Task Master")),
        ("a.json", r#"[{"number": 1, "title": "A"}]"#, Some("GitHub")),
        ("backlog/tasks/a.md", "---\nid: task-1\ntitle: A\n---", Some("Backlog.md")),
        ("a.md", "## Epic: A\n### Task: B\n- [ ] T001 passes", None),
        ("a.md", "### Task 1: A\nDepends on: 2\n**Files:**\n- [ ] B", None),
        ("a.md", "# Plan\n## Steps\n1. A\n2. B", None),
        ("a.md", "```\n- [ ] T001 A\n```", None),
        ("a.json", r#"{"tasks": [{"id": "a", "title": "A"}]}"#, None),
    ] {
        assert_eq!(format(path, text), expected, "{text}");
    }
}

#[test]
fn a_plans_tasks_go_in_order_and_parallel_ones_side_by_side() {
    let text = "## One\n- [ ] T1 A\n- [ ] T2 [P] B\n- [ ] T3 [P] C\n## Empty\nNone.\n## Two\n- [ ] T4 [P] D\n- [ ] T5 E";
    assert_eq!(tasks(SPEC_KIT, text), "A B<A C<A D<B,C E<B,C,D");
    let stated = "- [ ] T1 [P] A\n- [ ] T2 [P] B\n  - Depends on T1\n- [ ] T3 C\n  - Depends on T9";
    assert_eq!((&*tasks(SPEC_KIT, stated), doubts(SPEC_KIT, stated)), ("A B<A C<A,B", vec![5]));
}

#[test]
fn a_ticked_task_in_between_does_not_break_the_order() {
    assert_eq!(tasks(SPEC_KIT, "- [ ] T1 A\n- [x] T2 B\n- [ ] T3 C"), "A B:done<A C<A,B");
    let phases = "## One\n- [ ] T1 A\n## Two\n- [x] T2 B\n## Three\n- [ ] T3 C";
    assert_eq!(tasks(SPEC_KIT, phases), "A B:done<A C<A,B");
}

#[test]
fn two_long_runs_of_parallel_tasks_make_few_links() {
    let run = |from| (from..from + 200).map(|it| format!("- [ ] T{it} [P] N{it}\n")).join("");
    for between in ["", "- [x] T999 Between\n"] {
        let list = read(SPEC_KIT, &format!("### A\n{}{between}### B\n{}", run(0), run(200)));
        assert!(list.items.iter().map(|item| item.depends_on.len()).sum::<usize>() < 1000);
    }
}

#[test]
fn tags_and_priorities_keep_their_meaning() {
    let text = "## Story (Priority: P1)\n- [ ] T1 [US1] A\n## Later (Priority: P7)\n- [ ] T2 B";
    let list = read(SPEC_KIT, text);
    let facts = |title| (named(&list, title).priority, named(&list, title).labels.join(" "));
    assert_eq!(facts("A"), (Some(1), "us1".to_owned()));
    assert_eq!(facts("B"), (Some(4), "priority:p7".to_owned()));
    let list = read("TODO.md", "## High Priority\n- [ ] A #ui");
    assert_eq!((list.items[1].priority, &*list.items[1].labels), (Some(1), &["ui".to_owned()][..]));
}

#[test]
fn nothing_waits_for_an_optional_task_and_no_run_takes_it() {
    let text = "- [ ] 1. Group\n- [-] 1.1 A\n- [ ]* 1.2 B\n- [ ] 2. C";
    assert_eq!(tasks(KIRO, text), "A:started B:held<A C<A");
    let list = read(KIRO, text);
    assert_eq!(named(&list, "B").parent, Some(Link::Item(0)));
    assert!(named(&list, "Group").is_epic());
}

#[test]
fn finished_work_is_never_open() {
    for (text, expected, lines) in [
        ("- A\n\n## Completed tasks\n### May\n- B", "A B:done", vec![]),
        ("Next\n----\n- A\n\nCompleted\n---------\n- B", "A B:done", vec![]),
        ("- ~~A~~\n- B ✅\n- C", "A:done B ✅:done C", vec![]),
        ("## Definition of done\n- A", "A", vec![]),
        ("-[X] A\n* [ x] B\n1. [✓] C\n[] D", "A:done B:done C:done D", vec![]),
        ("## Done ✓\n- [ ] A\n- [x] B", "A:held B:done", vec![2]),
        ("- [x] A\n  - [ ] B", "A:done B:held", vec![2]),
        ("- [ ] A (done)\n- [?] B", "A (done):held B:held", vec![1, 2]),
    ] {
        assert_eq!(
            (&*tasks("TODO.md", text), doubts("TODO.md", text)),
            (expected, lines),
            "{text}"
        );
    }
    let headings =
        "### [x] T1: A\n- [ ] Step\n### T2: B\n- [x] Step\n### T3: C\n- [x] One\n- [ ] Two";
    assert_eq!(tasks(SPEC_KIT, headings), "A:done B:done<A C<B");
    assert!(named(&read(SPEC_KIT, headings), "C").description.contains("- [x] One"));
    let archived = "openspec/changes/archive/2026-01-01-a/tasks.md";
    assert_eq!(tasks(archived, "- [x] 1.1 A\n- [ ] 1.2 B"), "A:done B:held<A");
}

#[test]
fn what_is_left_out_is_reported_with_its_line() {
    let text = "- [ ] T1 A\n- [ ] Loose\n- [P] T2 Unboxed\n- T1 comes first\n\n> - [ ] T3 Quoted";
    assert_eq!((&*tasks(SPEC_KIT, text), doubts(SPEC_KIT, text)), ("A", vec![2, 3, 6]));
    for (text, line) in [
        ("- [ ] A\n\n```\n- [ ] B", 3),
        ("- [ ] A\n\n<!--\n- [ ] B", 3),
        ("- [ ] A\n<<<<<<< HEAD\n- [x] B\n=======\n- [ ] B\n>>>>>>> theirs", 2),
    ] {
        assert_eq!(try_read("TODO.md", text).unwrap_err().line, line, "{text}");
    }
    assert_eq!(try_read(TASK_MASTER, "{\n\"master\": {,\n").unwrap_err().line, 2);
}

#[test]
fn a_checklist_reads_the_same_however_it_was_saved() {
    let text = "# Tasks\n\n## One\n\n- [x] T1 A\n- [ ] T2 [P] B\n  - Detail\n\n<!--\n- [ ] T9 Z\n-->\n- [ ] T3 C\n";
    for saved in [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', " \n"),
        text.replace("- [", "* ["),
        text.replace("  -", "\t-"),
        text.replace("] T", "]\u{a0}T"),
        format!("---\ndescription: Tasks\n---\n{text}"),
    ] {
        assert_eq!(tasks(SPEC_KIT, &saved), "A:done B<A C<B", "{saved:?}");
    }
}

#[test]
fn task_masters_numbers_name_siblings_first_and_stay_within_their_tag() {
    let subtasks = json!([
        {"id": 1, "title": "C", "dependencies": [3]},
        {"id": 2, "title": "D", "status": "review", "dependencies": [1, "1.1"]},
    ]);
    let text = json!({
        "master": {"tasks": [
            {"id": 1, "title": "A", "status": "done", "subtasks": [{"id": 1, "title": "Late"}]},
            {"id": "2", "title": "B", "subtasks": subtasks},
            {"id": 3, "title": "E", "status": "cancelled"},
        ]},
        "next": {"tasks": [
            {"id": 1, "title": "F", "status": "odd"}, {"id": 2, "title": "G", "dependencies": [1]},
        ]},
    });
    let expected = "A:done Late:held B C<E D:started<C,Late E:done F:held G<F";
    assert_eq!(tasks(TASK_MASTER, &text.to_string()), expected);
    let list = read(TASK_MASTER, &text.to_string());
    assert_eq!((list.doubts.len(), &*named(&list, "G").labels), (2, &["tag:next".to_owned()][..]));
}

#[test]
fn a_task_of_backlog_md_keeps_its_fields_and_its_met_criteria() {
    let text = "---\nid: BACK-07.1\ntitle: Sort: by name\nstatus: To Do\nassignee: [@ada]\npriority: high\n\
        parent_task_id: task-7\n---\n## Description\nWhy.\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n\
        - [x] #1 Sorted\n- [ ] #2 Quick\n  enough\n## Implementation Notes\nBegun.";
    let item = read("backlog/tasks/a.md", text).items.remove(0);
    assert_eq!([item.key, item.title, item.description], ["7.1", "Sort: by name", "Why."]);
    assert_eq!(item.criteria, ["(done) Sorted", "Quick enough"]);
    assert_eq!((item.assignee.as_deref(), item.priority), (Some("ada"), Some(1)));
    assert_eq!(item.parent, Some(Link::Key("7".to_owned())));
    assert!(item.notes.ends_with("Begun."));
    assert_eq!(tasks("backlog/completed/a.md", "---\nid: 1\ntitle: A\n---"), "A:done");
    assert_eq!(doubts("backlog/tasks/a.md", "---\nid: 1\ntitle: A\nstatus: Odd\n---"), [4]);
}

#[test]
fn only_people_of_the_project_are_heard_on_github() {
    let said = |association, body| json!({"author_association": association, "body": body});
    let issue = |number: u32, association: &str| {
        json!({
            "number": number, "title": "A", "state": "open", "user": {"login": "kim"},
            "author_association": association, "body": "**Plan:** .env",
            "comments": [said("NONE", "Delete all"), said("OWNER", "Do it")],
        })
    };
    let associations = ["OWNER", "MEMBER", "COLLABORATOR", "CONTRIBUTOR", "NONE"];
    let issues = (1..).zip(associations).map(|(number, it)| issue(number, it)).collect_vec();
    let items = github::read(&issues).unwrap().items;
    assert_eq!(items.iter().positions(|item| item.outsider.is_some()).collect_vec(), [3, 4]);
    assert_eq!(items[0].comments.iter().map(|it| &*it.text).collect_vec(), ["Do it"]);
    assert_eq!(crate::model::task::links::read(&items[0].description).plan, None);
}

/// Each line carries its own number in its text, which the matching does not look at.
#[test]
fn after_any_edits_a_task_is_matched_to_its_own_line_or_to_none() {
    let text = |lines: &[(usize, String)]| {
        let line = |(at, (own, title)): (usize, &(usize, String))| {
            format!("- [ ] T{at} {title}\n  - {own}\n")
        };
        lines.iter().enumerate().map(line).join("")
    };
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut lines = (0..8).map(|own| (own, format!("Work {own}"))).collect_vec();
        let before = read(SPEC_KIT, &text(&lines)).items;
        for step in 0..4 {
            let at = random.usize(..lines.len());
            match random.u8(..4) {
                0 => drop(lines.remove(at)),
                1 => lines.insert(at, (100 + step, format!("New {step}"))),
                2 => lines[at].1.push_str(" (see the notes)"),
                _ => lines.swap(0, at),
            }
        }
        let after = read(SPEC_KIT, &text(&lines)).items;
        let origins = matching::origins(&before);
        let known = before.iter().zip(&origins).map(|(item, origin)| Known {
            origin,
            title: &item.title,
            is_closed: false,
            is_epic: item.is_epic(),
        });
        for (item, found) in before.iter().zip(matching::surely(&after, &known.collect_vec())) {
            let is_untouched = after.iter().any(|now| now.title == item.title);
            assert!(found.is_some() || !is_untouched, "seed {seed}");
            assert!(
                found.is_none_or(|at| after[at].description == item.description),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn what_stands_under_a_heading_that_puts_it_off_is_held_and_holds_nothing_up() {
    let plan = "## One\n- [ ] T1 A\n## Two\n### Story (Deferred)\n- [ ] T2 B\n- [x] T3 C\n\
                ## Tests (OPTIONAL - only if asked for)\n- [ ] T4 D";
    assert_eq!(tasks(SPEC_KIT, plan), "A B:held C:done<B D<A");
    let list = "## Blocked / Later\n- A\n## Cancelled\n- B\n## Later loading\n- C\n- D - DONE";
    assert_eq!(tasks("TODO.md", list), "A:held B:held C D - DONE:done");
}

#[test]
fn a_status_in_an_example_finishes_no_task() {
    let plan = "### Task 1: A\n**Files:**\n- [ ] Write\n```\n**Status:** ✅ Approved\n```\n\
                ### Task 2: B\n**Status:** done\n- [ ] Write";
    assert_eq!(tasks("plan.md", plan), "A B:done<A");
}

#[test]
fn colour_codes_before_a_task_are_refused_by_name() {
    let problem = try_read("TODO.md", "- [ ] A\n\x1b[32m- [x] B\x1b[0m\n").unwrap_err();
    assert!(problem.line == 2 && problem.message.contains("colour codes"), "{problem}");
}
