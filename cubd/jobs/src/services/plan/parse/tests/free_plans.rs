//! Plans that name no tasks, in the shapes that plan mode and other planning tools give them.

use super::*;

/// The tasks' titles, with `>` before one that waits for the one before it, and `,` otherwise.
fn steps(body: &str) -> String {
    let plan = parse(&format!("# Plan: P\n\n{body}")).unwrap_or_else(|found| panic!("{found:?}"));
    let links = resolve(&plan.items, &|_| false).unwrap();
    let step = |at: usize| match Vec::from_iter(&links[at].depends_on)[..] {
        _ if at == 1 => plan.items[at].title.clone(),
        [Target::Item(other)] if *other == at - 1 => format!(" > {}", plan.items[at].title),
        _ => format!(", {}", plan.items[at].title),
    };
    (1..plan.items.len()).map(step).collect()
}

#[test]
fn the_steps_of_a_free_plan_become_a_chain() {
    let bodies = [
        "## Steps\n\n1. Add the flag\n2. **Use the flag**: in `main`.\n   - twice\n",
        "## Implementation\n\n### 1. Add the flag\n\n### 2. Use the flag\n\nin `main`\n- twice\n",
        "## Step 1: Add the flag\n\n## Step 2 – Use the flag\n\n1. twice\n",
        "## Changes\n\n- Add the flag\n- Use the flag\n  - Dependencies: clap, twice\n",
        "## How\n\n**Step 1: Add the flag**\n\n**Step 2: Use the flag**\n\nBlocks: output, twice\n",
        "## Changes\n\n### Add the flag\n\n### Use the flag\n\ntwice\n",
    ];
    for body in bodies {
        let text = format!(
            "# Plan: Quiet mode\n\n## Context\n\n1. It is loud\n\n{body}\n## Verification\n\n1. Run it\n"
        );
        let expected = [
            "|Quiet mode|||",
            "|Add the flag||Quiet mode|",
            "|Use the flag||Quiet mode|Add the flag",
        ];
        assert_eq!(outline(&text), expected, "{body}");
        let plan = parse(&text).unwrap();
        assert!(plan.is_outline && plan.items[2].description.contains("twice"), "{body}");
        assert!(["It is loud", "Run it"].iter().all(|it| plan.items[0].description.contains(it)));
    }
    assert_eq!(outline("# Plan\n1. do it\n"), ["|Plan|||", "|do it||Plan|"]);
}

#[test]
fn the_work_is_told_from_what_only_explains_it() {
    let cases = [
        ("## Key design decisions\n### 1. Use sqlx\n## Implementation steps\n1. A\n2. B", "A > B"),
        ("## Approach\n1. Think\n## Changes\n### A\n### Validation\n### Notes", "A > Validation"),
        (
            "## Root cause\n1. A race\n## Files to modify\n### 1. `a.ts`\n### 2. `b.ts`",
            "`a.ts` > `b.ts`",
        ),
        ("## Changes\n### `a.rs`\n## Tests\nAdd three.\n## Verification\nRun.", "`a.rs` > Tests"),
        (
            "## Phase 1: X\n### 1.1 A\n### 1.2 B\n## Phase 2: C\n- [ ] c\n## Final cleanup\nx",
            "A > B > C > Final cleanup",
        ),
        ("## Step 1: A\n### 1. Detail\n## Step 2 B", "A > B"),
        ("## Part A: Back end\n## Part B: Front end", "Back end > Front end"),
        (
            "## 1. Background\n## 2. Current state\n## 3. Proposed changes\n### 3.1 A\n### 3.2 B\n## 4. Risks and costs",
            "A > B",
        ),
        (
            "## 1. Schema\n## 2. API changes\n- x\n## 3. user-service: call it",
            "Schema > API changes > user-service: call it",
        ),
        (
            "## Approach\n- Keep it simple\n## Backend\n1. x\n## Frontend\n1. y",
            "Backend > Frontend",
        ),
        ("## Steps\n| # | Step | Depends on |\n|-|-|-|\n| 1 | A | — |\n| 2 | B | 1 |", "A > B"),
        ("## Steps\n| Step | Action |\n|-|-|\n| 1 | A |\n| 2 | B |", "A > B"),
        ("## Architecture\nx\n## Plan\n**Phase 1: A**\n1. x\n\n**Phase 2: B**\n1. y", "A > B"),
    ];
    for (body, expected) in cases {
        assert_eq!(steps(body), expected, "{body}");
        assert!(warnings(&format!("# P\n{body}")).is_empty(), "{body}");
    }
    assert!(
        warnings("# P\n## Step 1: A\n## Rollout\nSlowly.")[0].starts_with("line 3: `## Rollout`")
    );
    assert_eq!(steps("## Step 1: A\n## Step: Rollout"), "A > Rollout");
}

#[test]
fn a_step_follows_the_one_before_unless_it_says_otherwise() {
    let plan = |second: &str| format!("## Step 1: A\n## Step 2: B\n{second}\n## Step 3: C\n");
    assert_eq!(steps(&plan("Depends on: Step 1")), "A > B > C");
    assert_eq!(steps(&plan("Depends on: the 2 new crates")), "A > B > C");
    assert_eq!(steps(&plan("**Dependencies:** none")), "A, B > C");
    assert_eq!(
        outline(&format!("# P\n{}", plan("Depends on step 3.")))[2..],
        ["|B||P|C", "|C||P|"]
    );
}

#[test]
fn a_plan_may_have_no_steps_or_no_title() {
    let small = "# Fix the delay\n\n## Context\n\nIt is long.\n\n## Fix\n\nUse millis.\n";
    assert_eq!(outline(small), ["|Fix the delay|||"]);
    assert!(parse(small).unwrap().items[0].description.ends_with("Use millis."));
    let untitled = "## Context\n\nIt is slow.\n\n## Steps\n\n1. Profile\n";
    assert_eq!(outline(untitled), ["|Plan: Profile|||", "|Profile||Plan: Profile|"]);
    check_refused("# Weather\n\n## Monday\n\nRain.\n\n## Summary\n\nWet.\n", "line 1: no tasks");
}

proptest! {
    #![proptest_config(crate::base::testing::seeded(7))]

    #[test]
    fn every_word_of_a_free_plan_reaches_the_backlog(shapes in prop::collection::vec(prop::sample::select(vec![
        "", "@", "  @", "- @", "  - @", "1. @", "1. **Add it** — @. More", "- [ ] @", "- [x] 2.1 @", "> @", "```\n@\n```",
        "## @", "### @", "## Context", "## Steps", "## Approach", "## Tests", "## Verification", "### 1. @",
        "## Phase 1: @", "### Step 2: @", "**Step 3: @**", "Depends on: @", "**Files:** @", "---",
        "\n| Step | Action |\n|-|-|\n| 1 | @ |\n",
    ]), 1..16)) {
        let word = |at: usize| format!("Word{at}x");
        let lines: Vec<_> = shapes.iter().enumerate().map(|(at, shape)| shape.replace('@', &word(at))).collect();
        let text = format!("# Title\n\n{}\n", lines.join("\n"));
        if let Ok(plan) = parse(&text) {
            let staged: String = plan.items.iter().map(|item| format!("{} {} {:?}", item.title, item.description, item.criteria)).collect();
            for at in (0..shapes.len()).filter(|&at| shapes[at].contains('@')) {
                prop_assert!(staged.contains(&word(at)), "{} is lost from\n{text}", word(at));
            }
        }
    }
}
