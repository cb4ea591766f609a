//! Which branch a fleet shares tonight. Every machine must come to the same one.
//!
//! A branch that was squashed or rebased into main is never continued: its old commits would undo
//! what has been done to their files since. Nor is it forced, so the next gets a number.

use cub_proto::{Failure, Result};

use super::Member;
use crate::services::run::workspace::Checkout;

/// Before the number. No name that cub makes has it.
const JOINT: &str = "--";

impl Member<'_> {
    /// The remote's last of `NAME`, `NAME--2` and so on, or the next if that one is merged here.
    pub fn branch_named(&self, checkout: &Checkout, name: &str) -> Result<String> {
        self.team.visit_with(Some(name), &|| false)?.fetch()?;
        let numbered = |number: u32| match number {
            1 => name.to_owned(),
            _ => format!("{name}{JOINT}{number}"),
        };
        let later = self.team.fetched_endings(&format!("{name}{JOINT}"))?;
        let last =
            later.iter().filter_map(|number| number.parse::<u16>().ok()).fold(1, u16::max).into();
        let tip = self.team.fetched(&numbered(last))?;
        let is_used_up = tip.map_or(Ok(false), |tip| checkout.has_copy_of("HEAD", &tip))?;
        Ok(numbered(last + u32::from(is_used_up)))
    }

    /// Starts this clone's branch from `HEAD` again, as a new clone would, if that loses nothing.
    pub fn start_afresh(&self, checkout: &Checkout, branch: &str) -> Result<()> {
        let git = &checkout.git;
        let Some(tip) = git.tip_of(branch)? else { return Ok(()) };
        let pushed = self.team.fetched(branch)?;
        if pushed.map_or(Ok(false), |pushed| git.is_ancestor(&tip, &pushed))?
            || git.is_ancestor(&tip, "HEAD")?
            || checkout.has_copy_of("HEAD", &tip)?
        {
            git.change("branch --force --", &[branch, "HEAD"])?;
        }
        Ok(())
    }

    /// Fails for a branch that an earlier run left checked out, and that is finished with since.
    pub fn require_current(&self, checkout: &Checkout, branch: &str) -> Result<()> {
        let main = checkout.git.main_branch()?.filter(|main| main != branch);
        let (Some(main), Some(pushed)) = (main, self.team.fetched(branch)?) else { return Ok(()) };
        self.team.visit_with(Some(&main), &|| false)?.fetch()?;
        let (remote, theirs) = (&self.team.remote, self.team.fetched(&main)?);
        let anew = format!("Start anew with `git switch {main} && git pull`, then run again");
        if theirs.map_or(Ok(false), |theirs| checkout.has_copy_of(&theirs, &pushed))? {
            return Err(
                Failure::conflict(format!("{branch} has been merged into {main}")).hint(anew)
            );
        }
        if !self.team.has_branch(branch)? {
            return Err(Failure::conflict(format!("{remote} no longer has {branch}"))
                .hint(anew)
                .hint(format!("Or bring it back with `git push {remote} {branch}`")));
        }
        Ok(())
    }
}
