mod free_plans;

use proptest::prelude::*;

use super::*;

/// One line for each item: `id|title|priority|epic|what it depends on`, naming items by title.
fn outline(text: &str) -> Vec<String> {
    let plan = parse(text).unwrap_or_else(|problems| panic!("{problems:#?}"));
    let links = resolve(&plan.items, &|id| id == "old-1")
        .unwrap_or_else(|problems| panic!("{problems:#?}"));
    let name = |target: &Target| match target {
        Target::Item(index) => plan.items[*index].title.clone(),
        Target::Existing(id) => id.clone(),
    };
    let line = |(item, links): (&Item, &Links)| {
        format!(
            "{}|{}|{}|{}|{}",
            item.id.as_deref().unwrap_or_default(),
            item.title,
            item.priority.map(|priority| priority.to_string()).unwrap_or_default(),
            links.epic.as_ref().map(name).unwrap_or_default(),
            links.depends_on.iter().map(name).collect::<Vec<_>>().join("+"),
        )
    };
    plan.items.iter().zip(&links).map(line).collect()
}

fn warnings(text: &str) -> Vec<String> {
    let plan = parse(text).unwrap();
    let doubts =
        resolve(&plan.items, &|_| false).unwrap().into_iter().flat_map(|links| links.doubts);
    plan.warnings.into_iter().chain(doubts).map(|warning| warning.to_string()).collect()
}

#[track_caller]
fn check_refused(text: &str, start: &str) {
    let found = parse(text).and_then(|plan| resolve(&plan.items, &|_| false)).unwrap_err();
    assert!(found.iter().any(|problem| problem.to_string().starts_with(start)), "{found:#?}");
}

const PLAIN: &str = "\
# Itemized Plan: Login

## Epic: app-a - Accounts

Priority: 1

### Task: app-a.1 - Store users

Priority: 1
Labels: db, core
Blocks: app-a.2

**Context**: Users need a table.

**Implementation Steps**:
1. Add the table
   - with an index

**Acceptance Criteria**:
- [ ] A user can be saved
- [x] Names are unique

**Files**: db.rs

---

### Task: app-a.2 - Sign in

Priority: 2
";

#[test]
fn every_spelling_of_a_plan_gives_the_same_tasks() {
    let spellings: &[&[(&str, &str)]] = &[
        &[],
        &[(" - ", " – "), ("   – with", "   - with")],
        &[("a.1 - ", "a.1—"), ("a.2 - ", "a.2: ")],
        &[("[x]", "[X]"), ("- [", "* [")],
        &[("Priority:", "**Priority:**"), ("Labels:", "**Labels**:"), ("Blocks:", "__Blocks:__")],
        &[("Priority:", "- **Priority**:"), ("Labels:", "- Labels:"), ("Blocks:", "- *Blocks*:")],
        &[("Priority: 1", "priority: P1 (high)"), ("Priority: 2", "**PRIORITY: p2**")],
        &[
            ("Priority: 1\nLabels", "**Priority:** High | **Labels**"),
            ("**Labels**:", "**Labels:**"),
        ],
        &[
            ("Blocks: app-a.2\n", ""),
            ("Priority: 2", "Priority: 2\nDepends on: `app-a.1` (the table)"),
        ],
        &[
            ("Blocks: app-a.2\n", "Blocks: none\n"),
            ("Priority: 2", "Priority: 2\n\n**Blocked by:**\n- Store users"),
        ],
        &[("Blocks: app-a.2", "Blocks: app-a.2 - Sign in")],
        &[("Blocks: app-a.2", "Blocks:\na.2")],
        &[("## Epic: app-a -", "## EPIC app-a:"), ("### Task:", "### task")],
        &[("### Task: ", "### ")],
        &[("### Task", "###Task")],
        &[("### Task: app-a.1 - Store users", "**Task: app-a.1 - Store users**")],
        &[("Task: app-a.1", "**Task:** `app-a.1`"), ("## Epic", "## 🚀 Epic")],
        &[("## Epic", "# Epic"), ("### Task", "## Task")],
        &[("**Acceptance Criteria**:", "#### Acceptance criteria")],
        &[("\n\n", "\n")],
        &[("\n", "\r\n")],
        &[("\n", "  \n")],
        &[("# Itemized", "\u{feff}---\ntitle: x\n---\n<!--\n## Epic: hidden\n-->\n# Itemized")],
        &[
            ("# Itemized", "Here it is:\n\n```markdown\n# Itemized"),
            ("Priority: 2\n", "Priority: 2\n```\nEnjoy!"),
        ],
    ];
    for changes in spellings {
        let text = changes.iter().fold(PLAIN.to_owned(), |text, (from, to)| text.replace(from, to));
        let expected = [
            "app-a|Accounts|1||",
            "app-a.1|Store users|1|Accounts|",
            "app-a.2|Sign in|2|Accounts|Store users",
        ];
        assert_eq!(outline(&text), expected, "{changes:?}");
        let task = &parse(&text).unwrap().items[1];
        assert_eq!(task.labels, ["db", "core"], "{changes:?}");
        assert_eq!(
            task.criteria,
            ["A user can be saved", "(done) Names are unique"],
            "{changes:?}"
        );
        assert_eq!(
            task.description,
            "Users need a table.\n\n**Implementation Steps:**\n1. Add the table\n   - with an index\n\n**Files:** db.rs",
            "{changes:?}"
        );
    }
}

#[test]
fn code_is_never_structure() {
    let code = "```md\n### Task: app-a.9 - Example\nPriority: 4\n\nBlocks: nobody\n```";
    let text = PLAIN.replace("Users need a table.", &format!("See:\n\n{code}"));
    assert_eq!(outline(&text), outline(PLAIN));
    assert!(parse(&text).unwrap().items[1].description.contains(code));
}

#[test]
fn tasks_without_ids_are_named_by_number_or_title() {
    let text = "\
## Epic 1: Back end
### Task 1: Read, check and save
### Task 2: Sign-in - the form
Depends on: Read, check and save
## Epic 2: Front end
Depends on: Epic 1
### Task 1: Fix `__init__.py` and __main__.py
### Task 2: OAuth2 - add it
Depends on: Task 1 and old-1
";
    let expected = [
        "|Back end|||",
        "|Read, check and save||Back end|",
        "|Sign-in - the form||Back end|Read, check and save",
        "|Front end|||Back end",
        "|Fix `__init__.py` and __main__.py||Front end|",
        "|OAuth2 - add it||Front end|Fix `__init__.py` and __main__.py+old-1",
    ];
    assert_eq!(outline(text), expected);
}

#[test]
fn rows_are_tasks_and_a_summary_repeats_none() {
    let text = "\
## Epic app-f: Base [P0]

| ID | Task | Model | Priority | Blocked By | Est |
|----|------|-------|----------|------------|-----|
| app-f.1 | Read `a \\| b` | haiku | P0 | - | 1h |
| app-f.2 | Write | sonnet | 1 | app-f.1 | 2h |
| **Total** | | | | | 3h |

| Name | Type |
|---|---|
| id | string |

## Summary

| ID | Task |
|---|---|
| app-f.2 | Writing, in short |
";
    assert_eq!(
        outline(text),
        ["app-f|Base|0||", "app-f.1|Read `a | b`|0|Base|", "app-f.2|Write|1|Base|Read `a | b`"]
    );
    let plan = parse(text).unwrap();
    assert_eq!(plan.items[1].labels[0], "model:haiku");
    assert_eq!(plan.items[1].description, "Est: 1h");
    assert!(plan.items[0].description.contains("| id | string |"));
}

#[test]
fn list_items_under_an_epic_are_tasks() {
    let text = "## Epic: Docs\n\n- [X] Draft [P1]\n- [ ] Review\n  - Depends on: Draft\n  - [ ] Two readers\n";
    assert_eq!(outline(text), ["|Docs|||", "|Draft|1|Docs|", "|Review||Docs|Draft"]);
    let plan = parse(text).unwrap();
    assert!(plan.items[1].done && !plan.items[2].done);
    assert_eq!(plan.items[2].criteria, ["Two readers"]);
}

#[test]
fn a_numbered_list_is_an_epics_tasks_only_if_it_has_no_others() {
    assert_eq!(outline("## Epic: A\n\n1. One\n2. Two\n"), ["|A|||", "|One||A|", "|Two||A|"]);
    assert_eq!(
        outline("## Epic: A\n\n1. Goal\n- [ ] Met\n\n## Task: One\n"),
        ["|A|||", "|One||A|"]
    );
}

#[test]
fn dependencies_may_be_ranges_or_have_a_section_of_their_own() {
    let plan = "## Phase 1: P\n### Task 1.1: A\n### Task 1.2: B\n### Task 1.3: C\n## Phase 2: Q\n### Task 2.1: D\n";
    let cases = [
        ("Depends on: Tasks 1.1-1.3", "A+B+C"),
        ("Depends on: 1.2 through 1.3", "B+C"),
        ("Depends on: All of Phase 1", "P"),
        (
            "## Dependencies\n- serde\n- Task 2.1 depends on 1.1 and 1.3\n- **1.2** blocks 2.1.",
            "B+A+C",
        ),
    ];
    for (rest, expected) in cases {
        assert_eq!(outline(&format!("{plan}{rest}\n"))[5], format!("|D||Q|{expected}"));
    }
    let drawn = parse(&format!("{plan}## Dependency graph\n```\n1.1 -> 2.1\n```\n")).unwrap();
    assert!(drawn.warnings[0].to_string().starts_with("line 7: cub cannot read"));
}

#[test]
fn a_checkpoint_goes_to_the_epic() {
    for checkpoint in ["### CHECKPOINT: Works", "**Checkpoint 1:** Works"] {
        let plan = parse(&format!("{PLAIN}\n---\n\n{checkpoint}\n\n- [ ] Try it\n")).unwrap();
        assert_eq!(plan.items.len(), 3);
        assert_eq!(plan.items[0].description, format!("{checkpoint}\n\n- [ ] Try it"));
        assert!(plan.items[2].description.is_empty() && plan.items[2].criteria.is_empty());
    }
}

#[test]
fn what_cannot_be_placed_is_refused_by_line() {
    for (from, to, refusal) in [
        ("Priority: 2", "Priority: 7", "line 29: priority `7`"),
        ("Blocks: app-a.2", "Blocks: app-a.3", "line 11: `app-a.3` is no task"),
        ("Blocks: app-a.2", "Blocks: app-a.1", "line 11: `app-a.1` is this item"),
        ("Task: app-a.2", "Task: app-a.1", "line 27: the id `app-a.1` is already used on line 7"),
        ("### Task: app-a.2", "### Taks: app-a.2", "line 27: cannot tell"),
        ("## Epic:", "## Epik:", "line 3: cannot tell"),
        ("### Task: app-a.2", "Task: app-a.2", "line 27: this looks like a task"),
        ("### Task: app-a.2 - Sign in", "Sign in", "line 29: a second priority"),
        ("### Task: app-a.2 - Sign in", "## Sign in", "line 29: `Priority: 2` belongs to no task"),
        (" - Sign in", "", "line 27: this epic or task has no title"),
        ("**Files**: db.rs", "```rust", "line 23: this code fence is never closed"),
        ("**Files**: db.rs", "<!-- later", "line 23: this comment"),
    ] {
        check_refused(&PLAIN.replace(from, to), refusal);
    }
    for (text, refusal) in [
        ("I would start with the database.\n\n1. Then the rest", "line 1: no tasks found"),
        (&format!("{PLAIN}\n### Sign out\n\nSoon.\n"), "line 31: cannot tell"),
        (
            "## Epic: A\n\n| ID | Task |\n|--|--|\n| a-1 | x | y |\n",
            "line 5: this row has more cells",
        ),
        ("## Epic: A\n\n| ID | Task |\n| a-1 | x |\n", "line 3: this table needs"),
        ("### Task: A\n### Task: A\n### Task: B\nDepends on: A\n", "line 4: `A` could be"),
    ] {
        check_refused(text, refusal);
    }
}

#[test]
fn a_dependency_holds_however_it_is_worded() {
    let second = |body: &str| format!("## Epic 1: E\n### Task 1.1: A\n### Task 1.2: B{body}\n");
    for body in [
        "\n**Priority:** P1 — **Depends on:** 1.1",
        "\n**Priority**: P1, **Depends on**: 1.1",
        "\n**Estimate:** 2h | **Priority:** P1 | **Depends on:** 1.1",
        "\n\n| Field | Value |\n|--|--|\n| Priority | P1 |\n| Depends on | 1.1 |",
        "\n\n| Priority | Depends on | Size |\n|--|--|--|\n| P1 | Task 1.1 | S |",
        " (P1, depends on Task 1.1)",
        ". Priority: P1. Depends on: 1.1.",
        " [P1]\nRequires: Task 1.1",
        " [P1]\n**After:** 1.1",
        " [P1]\nIt is small. This task depends on Task 1.1.",
        " [P1]\n- 🔗 **Depends on (hard):** 1.1",
        " [P1]\nText.\n\n> **Depends on:** 1.1",
        " [P1]\n`Depends on: 1.1`",
        " [P1]\n**Acceptance Criteria:**\n- [ ] Works\n- Depends on: 1.1",
    ] {
        assert_eq!(outline(&second(body))[2], "|B|1|E|A", "{body}");
    }
    for body in [
        "Requires: Python 3",
        "It does not depend on Task 1.1.",
        "After step 1.1, rest.",
        "Needs A",
        "Requires: Epic 1",
        "| Name | Depends on |\n|--|--|\n| crate | 1.1 |",
    ] {
        let text = second(&format!("\n\n{body}"));
        assert_eq!(outline(&text)[2], "|B||E|", "{body}");
        assert!(warnings(&text).is_empty() && parse(&text).unwrap().items[2].description == body);
    }
    let unclear = second("\nDepends on Task 1.1 being merged.");
    assert!(warnings(&unclear)[0].starts_with("line 4: this seems to state an order"));
    let drawn = second("\nDepends on: 1.1\n### Task 1.3: C\n## Order of work\n\n1.1 → 1.2 → 1.3");
    assert!(warnings(&drawn)[0].contains("`C` has no dependencies"));
    assert!(warnings(&drawn.replace(" → 1.3", "")).is_empty());
}

#[test]
fn stories_bugs_and_items_in_any_markup_are_tasks() {
    let cases = [
        "## Feature: E\n### Task: A\n### Bug: B\n",
        "## Epic: E\n### Story 1.1: A\n### User Story 1.2 - B\n",
        "## Epic: E\n<details>\n<summary>Task 1: A</summary>\n\nText\n\n</details>\n\n### Task 2: B\n",
        "## Epic: E\n- **Task 1:** A\n  - **Task 2:** B\n",
        "## Epic: E\n- **Task 1:** A\n- B\n",
        "## Epic: E\n\n| # | Task |\n|--|--|\n| 1 | A |\n| 2 | B |\n",
    ];
    for text in cases {
        assert_eq!(outline(text), ["|E|||", "|A||E|", "|B||E|"], "{text}");
    }
    assert_eq!(parse(cases[0]).unwrap().items[2].task_type, Some("bug"));
    let paragraphs = "## Epic: E\n1. **Add a table** — for users. Priority: P1.\n2. Sign in. It is a form. Depends on: 1.\n";
    assert_eq!(outline(paragraphs), ["|E|||", "|Add a table|1|E|", "|Sign in||E|Add a table"]);
    assert!(parse(paragraphs).unwrap().items[1].description.contains("for users"));
}

#[test]
fn a_task_is_done_only_if_the_plan_says_so() {
    let is_done = |heading: &str| {
        let plan = parse(&format!("### {heading}\n")).unwrap();
        assert_eq!(plan.items[0].title, "A", "{heading}");
        plan.items[0].done
    };
    let done =
        ["[x] Task: A", "~~Task: A~~", "Task: A ✅", "Task: A (done)", "Task: A\nStatus: Complete"];
    assert_eq!(done.map(is_done), [true; 5]);
    let open = ["[ ] Task: A", "✅ Task: A", "Task: A\nStatus: not done"];
    assert_eq!(open.map(is_done), [false; 3]);
}

#[test]
fn a_section_outside_every_task_is_never_dropped_in_silence() {
    for work in ["## Follow-ups\n\n- [ ] Tell support", "## Phase 3: Rollout\n\n### 3.1 Canary"] {
        check_refused(&format!("{PLAIN}\n{work}\n"), "line 31: `## ");
    }
    check_refused("# Plan\n### Task 1: A\n### Update the docs\n", "line 3: `### Update");
    check_refused("### Task: A\n\n    ### Task: B\n", "line 3: this heading is indented");
    assert_eq!(
        warnings(&format!("{PLAIN}\n## Rollout\n\nSlowly.\n\n## Open questions\n\n- [ ] When?\n")),
        ["line 31: `## Rollout` is in no epic or task, so it is not staged"]
    );
}

#[test]
fn a_wrong_total_is_a_warning() {
    let plan = parse(&format!("{PLAIN}\n## Summary\n\n**Total**: 1 epic, 3 tasks\n")).unwrap();
    assert_eq!(
        plan.warnings[0].to_string(),
        "line 33: the total says 1 epics and 3 tasks, but the plan has 1 and 2"
    );
}

proptest! {
    #![proptest_config(crate::base::testing::seeded(6))]

    #[test]
    fn garbage_is_read_or_refused_within_the_file(pieces in prop::collection::vec(prop_oneof![
        prop::sample::select(PLAIN.split_inclusive('\n').collect::<Vec<_>>()).prop_map(str::to_owned),
        prop::sample::select(vec![
            "\n", "\r", "\t", "  ", "```", "---\n", "===\n", "> ", "- ", "1. ", "# ", "**", "<!--", "–", "(", "[P1]", "•",
            "| ID | Task |\n|-|-|\n", "|", "Depends on: ", "Epic: ", "Task ", "## Steps\n",
"## Phase 1", "Step A: ", "Requires: ", "<summary>", "✅", "~~", ". Priority: ", "| Step | # |\n|-|-|\n", "- [ ] T1 ",
        ]).prop_map(str::to_owned),
        ".{0,6}",
    ], 0..40)) {
        let text = pieces.concat();
        let last_line = text.split(['\n', '\r']).count();
        match parse(&text).and_then(|plan| resolve(&plan.items, &|_| false).map(|_| plan)) {
            Ok(plan) => prop_assert!(plan.items.iter().all(|item| !item.title.is_empty() && item.line <= last_line)),
            Err(problems) => prop_assert!(problems.iter().all(|problem| (1..=last_line).contains(&problem.line))),
        }
    }
}

#[test]
fn ticks_within_a_task_are_kept() {
    let plan = parse("## Phase 1: A\n- [x] One\n## Phase 2: B\n- [x] Two\n- [ ] Three").unwrap();
    let [.., finished, begun] = &plan.items[..] else { panic!("{:?}", plan.items) };
    assert_eq!((finished.done, begun.done), (true, false));
    assert_eq!(begun.criteria, ["(done) Two", "Three"]);
}
