//! The three stages, and what makes the document of each one valid.

use cub_proto::v1::PlanStage;
use regex::regex;

use super::parse::{self, Problem};

pub const STAGES: [PlanStage; 3] = [PlanStage::Orient, PlanStage::Architect, PlanStage::Itemize];

pub fn name(stage: PlanStage) -> &'static str {
    match stage {
        PlanStage::Orient => "orient",
        PlanStage::Architect => "architect",
        PlanStage::Itemize | PlanStage::Unspecified => "itemize",
    }
}

pub fn file_name(stage: PlanStage) -> &'static str {
    match stage {
        PlanStage::Orient => "orientation.md",
        PlanStage::Architect => "architecture.md",
        PlanStage::Itemize | PlanStage::Unspecified => "itemized-plan.md",
    }
}

/// What is wrong with a document, as far as that shows without the backlog.
///
/// Only a program reads the itemized plan. The other two are for people and models, so any
/// layout will do that has a section on the stage's subject.
pub fn problems(stage: PlanStage, text: &str) -> Vec<Problem> {
    let (subjects, wanted) = match stage {
        PlanStage::Orient => (
            regex!("problem|requirement|goal|scope|summary|vision|orient|objective"),
            "`## Problem` and `## Requirements`",
        ),
        PlanStage::Architect => (
            regex!("component|design|architect|approach|summary|stack|module"),
            "`## Summary` and `## Components`",
        ),
        PlanStage::Itemize | PlanStage::Unspecified => {
            return parse::parse(text).err().unwrap_or_default();
        }
    };
    if parse::sections(text).iter().any(|section| subjects.is_match(&section.to_lowercase())) {
        return Vec::new();
    }
    let message = format!(
        "this is not the document: it needs Markdown sections such as {wanted}, with text in them"
    );
    vec![Problem::new(1, message)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_and_empty_templates_are_no_documents() {
        for text in [
            "",
            "Sure! The problem is the design.",
            "# Summary\n\n## Problem\n\n## Components\n",
            "# Sorry\n\nNo.",
        ] {
            assert!(STAGES.iter().all(|stage| !problems(*stage, text).is_empty()), "{text}");
        }
        let orientation = "# Login\n\n## Problem Statement\n\nNobody can.";
        assert_eq!(problems(PlanStage::Orient, orientation), []);
        let architecture = "# Login\n\n## Components\n\n### Form\n\n- two fields";
        assert_eq!(problems(PlanStage::Architect, architecture), []);
    }
}
