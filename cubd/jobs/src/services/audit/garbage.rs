//! Whatever a project's files hold, reading them does not panic.

use proptest::prelude::*;

use super::{links, todos};

const PIECES: &str = r#"(\[|\]\(|\)|!|#|%|%C3|é|\r?\n|`{1,3}|<a href="|"|<!--|-->|// |TO[D]O|FIX[M]E: |- |\PC){0,60}"#;

proptest! {
    #![proptest_config(crate::base::testing::seeded(4))]

    #[test]
    fn every_finding_is_on_a_line_of_the_file(text in PIECES, prose: bool) {
        let root = tempfile::tempdir().unwrap();
        let mut findings = links::Checker::new(root.path()).check("page.md", &text);
        findings.extend(todos::check("page.md", &text, prose, |_| None));
        prop_assert!(findings.iter().all(|finding| (1..=text.lines().count()).contains(&(finding.line as usize))));
    }
}
