use std::path::PathBuf;

use cub_proto::harnesses;
use cub_proto::v1::{PlanOptions, PlanStage};

#[derive(Debug, clap::Args)]
pub struct Plan {
    #[command(flatten)]
    pub place: Place,
    #[command(subcommand)]
    pub command: PlanCommand,
}

#[derive(Debug, clap::Args)]
pub struct Place {
    /// Work on the project in this folder
    #[arg(short, long, global = true, value_name = "DIR")]
    pub project_root: Option<PathBuf>,
    /// Say what a headless agent is doing, step by step
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

#[derive(Debug, clap::Subcommand)]
pub enum PlanCommand {
    /// Do every stage that is not complete, then stage the tasks
    Run(Run),
    /// Have an agent turn a spec into requirements, in plans/SLUG/orientation.md
    Orient {
        /// A spec's file or name, or a plan [default: the plan that changed last]
        spec: Option<String>,
        /// The plan's name [default: from the spec's]
        #[arg(short, long)]
        slug: Option<String>,
        #[command(flatten)]
        guidance: Guidance,
        #[command(flatten)]
        agent_options: AgentOptions,
    },
    /// Have an agent design the work, in plans/SLUG/architecture.md
    Architect(LaterStage),
    /// Have an agent break the design into tasks, in plans/SLUG/itemized-plan.md
    Itemize(LaterStage),
    /// List the plans, and the specs that have none
    List {
        /// With --agent, show every row
        #[arg(long)]
        all: bool,
    },
    /// Show how far a plan is, and what is wrong with its documents
    Status {
        /// The plan [default: the one that changed last]
        slug: Option<String>,
    },
    /// Start a plan unless it exists, and show how far it is
    Ensure {
        /// The plan's name [default: from the spec's]
        #[arg(required_unless_present = "spec")]
        slug: Option<String>,
        /// The spec's file or name
        #[arg(short, long)]
        spec: Option<String>,
    },
    /// Begin a stage, and print the instructions for writing its document
    Brief {
        stage: Stage,
        /// A plan or a spec [default: the plan that changed last]
        plan: Option<String>,
        #[command(flatten)]
        guidance: Guidance,
    },
    /// Check a stage's document, and mark the stage as complete if it passes
    CompleteStage {
        /// The plan
        slug: String,
        stage: Stage,
    },
}

#[derive(Debug, clap::Args)]
pub struct Run {
    /// A spec's file or name, or a plan to resume [default: the plan that changed last]
    pub spec: Option<String>,
    /// The plan's name [default: from the spec's]
    #[arg(short, long)]
    pub slug: Option<String>,
    /// Resume this plan
    #[arg(short = 'c', long = "continue", value_name = "PLAN", conflicts_with_all = ["spec", "slug"])]
    pub resume: Option<String>,
    /// Stop once the plan is itemized, so that you can read it first
    #[arg(long)]
    pub no_stage: bool,
    #[command(flatten)]
    pub guidance: Guidance,
    #[command(flatten)]
    pub agent_options: AgentOptions,
}

#[derive(Debug, clap::Args)]
pub struct LaterStage {
    /// The plan [default: the one that changed last]
    pub slug: Option<String>,
    /// Find the plan by its spec
    #[arg(short, long)]
    pub spec: Option<String>,
    #[command(flatten)]
    pub guidance: Guidance,
    #[command(flatten)]
    pub agent_options: AgentOptions,
}

#[derive(Debug, clap::Args)]
pub struct Guidance {
    /// How hard orient questions the spec [default: standard]
    #[arg(short, long, value_parser = ["light", "standard", "deep"], ignore_case = true)]
    depth: Option<String>,
    /// The rigour to design for, such as prototype, mvp or production [default: mvp]
    #[arg(short, long)]
    mindset: Option<String>,
    /// The scale to design for, such as personal, team or product [default: team]
    #[arg(long)]
    scale: Option<String>,
}

#[derive(Debug, clap::Args)]
pub struct AgentOptions {
    /// Run the agent headless, asking nothing. This is the default without a terminal
    #[arg(long, visible_alias = "auto", alias = "headless")]
    pub non_interactive: bool,
    #[arg(short = 'H', long, help = format!("{} [default: as configured]", harnesses::one_of(&harnesses::names())))]
    pub harness: Option<String>,
    /// The model [default: as configured]
    #[arg(long)]
    pub model: Option<String>,
    #[arg(from_global)]
    pub verbose: bool,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Stage {
    Orient,
    Architect,
    Itemize,
}

impl From<Stage> for PlanStage {
    fn from(stage: Stage) -> Self {
        match stage {
            Stage::Orient => Self::Orient,
            Stage::Architect => Self::Architect,
            Stage::Itemize => Self::Itemize,
        }
    }
}

impl Guidance {
    pub fn options(&self) -> PlanOptions {
        PlanOptions {
            depth: self.depth.clone().unwrap_or_default().to_lowercase(),
            mindset: self.mindset.clone().unwrap_or_default(),
            scale: self.scale.clone().unwrap_or_default(),
        }
    }
}
