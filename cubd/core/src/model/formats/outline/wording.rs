//! What a title and the text beneath it say: tags, a priority, or that the work is done.

use cub_proto::words::clip;
use itertools::Itertools;
use regex::regex;

use super::{Node, Tree};
use crate::model::formats::markdown::{Kind, Line, inline};
use crate::model::formats::{Status, paragraphs, slug};

const LONGEST_TITLE: usize = 200;

impl Tree<'_> {
    /// Reads a node's title and text. Its parent's have been read.
    pub(super) fn describe(&mut self, at: usize) {
        if !self.is_kept(at) {
            return;
        }
        let above = &self.nodes[self.nodes[at].parent];
        let (context, priority) = (above.item.title.clone(), above.item.priority);
        let (is_under_done, is_put_off) = (above.item.status == Status::Done, above.is_put_off);
        let inherited = above.item.labels.iter().find(|it| it.starts_with("priority:")).cloned();
        let node = &mut self.nodes[at];
        let written = inline(&node.title);
        let is_struck = written.starts_with("~~") && written[2..].contains("~~");
        let written = if is_struck { written.replacen("~~", "", 2) } else { written };
        let title = node.read_tags(&written);
        let is_said_done = (at > 0 && says_done(&written)) || node.has_status_done(&written);
        let puts_off = at > 0 && !node.is_task && says_put_off(&written);
        node.is_put_off = is_put_off || puts_off;

        let item = &mut node.item;
        if item.priority.is_none() {
            item.priority = priority;
            item.labels.extend(inherited);
        }
        item.context = if node.parent > 0 { context } else { String::new() };
        let names = [&*title, &*written, &*item.key, "Untitled"];
        let name = names.into_iter().map(str::trim).find(|name| !name.is_empty());
        item.title = clip(name.unwrap_or_default(), LONGEST_TITLE).into();
        let whole = if title.len() > item.title.len() { &*title } else { "" };
        item.description = paragraphs([whole, &text_of(&node.body)]);
        item.labels.extend(node.is_optional.then(|| "optional".to_owned()));
        // As with an optional task, the rest of the plan must not wait for it.
        node.is_optional |= puts_off;

        // Words say so where there is no box. Against an empty box, a person must decide.
        let has_own_box = !item.boxes.is_empty() && (node.level == 0 || node.has_own_box);
        let is_doubtful = is_said_done || is_under_done;
        if is_struck || (is_said_done && !has_own_box) || (is_under_done && item.boxes.is_empty()) {
            item.status = Status::Done;
        } else if item.status == Status::Open && (node.is_optional || is_put_off || is_doubtful) {
            item.status = Status::Held;
            if !node.is_optional && !is_put_off {
                let (line, what) =
                    (item.line, if is_said_done { "its text" } else { "what it stands under" });
                self.doubt(
                    line,
                    format!("this is not ticked, though {what} says done, so it is on hold"),
                );
            }
        }
    }
}

/// Whether a heading must stay although it is the only one, since its tasks take something from it.
pub(super) fn says_more_than_a_name(heading: &str) -> bool {
    heading.contains("Priority") || says_done(heading) || says_put_off(heading)
}

/// As the headings `Later`, `Blocked / Deferred` and `Story 5 (deferred)` do.
fn says_put_off(heading: &str) -> bool {
    let word = regex!(
        r"(?i)^\W*(?:deferred|postponed|blocked|on hold|later|someday|icebox|cancell?ed|dropped|won'?t (?:do|fix))(?: (?:tasks|items|features|work))?\W*$"
    );
    let aside = regex!(r"[(\[]([^)\]]*)[)\]]\W*$").captures(heading);
    // spec-kit's template calls each story's tests optional, and has them only where they are wanted.
    heading.trim().eq_ignore_ascii_case("optional")
        || heading.split(['/', ',', '&']).all(|part| word.is_match(part))
        || aside.is_some_and(|aside| word.is_match(&aside[1]))
}

/// As `Done`, `Recently completed`, `Phase 1 ✅`, `Sorting (done)` or `DONE: Sorting` do.
fn says_done(title: &str) -> bool {
    let name = regex!(
        r"(?i)^\W*(?:recently |already )?(?:done|completed|finished|fixed|shipped|implemented)(?: (?:tasks|items|features|work|bugs))?\W*(?:\(.*\)\W*)?$"
    );
    let mark = regex!(
        r"(?i)[✓✔✅]\W*(?:done|completed?)?\W*$|[(\[](?:x|done|completed?)[)\]]\W*$|^\W*(?-i:DONE)\b|\s[-–—]\s+(?:done|completed)\W*$"
    );
    name.is_match(title) || mark.is_match(title)
}

impl Node<'_> {
    /// Only a task with no box of its own can say so in these ways.
    fn has_status_done(&self, title: &str) -> bool {
        let status = regex!(r"(?i)^\W*status[*:\s]+(?:✅|\[x\]|done\b|completed?\b)");
        // After an example, a line may belong to that: people nest fences that Markdown does not.
        let mut own = self.body.iter().take_while(|line| line.kind != Kind::Code);
        self.is_task
            && (self.level > 0 || self.item.boxes.is_empty())
            && (regex!(r"✅|\[[xX]\]").is_match(title) || own.any(|line| status.is_match(line.raw)))
    }

    /// Takes `[P]`, `[US1]`, `[P2]` and the like out of a title.
    fn read_tags(&mut self, title: &str) -> String {
        let mut rest = title;
        while let Some(tag) = regex!(r"^(?:\[([^\]\[]{1,24})\]|\((P)\))[\s:]*").captures(rest) {
            match tag.get(1).or(tag.get(2)).map_or("", |name| name.as_str()) {
                "P" => self.is_parallel = true,
                "x" | "X" => {}
                name if name.eq_ignore_ascii_case("optional") => self.is_optional = self.is_task,
                name if regex!(r"^P[0-9]+$").is_match(name) => drop(self.item.set_priority(name)),
                name => self.item.labels.extend(Some(slug(name)).filter(|it| !it.is_empty())),
            }
            rest = &rest[tag[0].len()..];
        }
        if let Some(start) = rest.strip_suffix("[P]").or(rest.strip_suffix("(P)")) {
            (self.is_parallel, rest) = (true, start);
        }
        self.is_parallel &= self.is_task;
        let optional = regex!(r"(?i)^\(optional\)|^optional:|[(\[]optional[)\]]\.?$");
        self.is_optional |= self.is_task && optional.is_match(rest);
        // In a plan, or beside code, `#name` is more often a colour or an anchor.
        if self.item.key.is_empty() && !rest.contains('`') {
            let tags = regex!(r"(?:^|\s)#([A-Za-z][\w-]*)").captures_iter(rest);
            self.item.labels.extend(tags.map(|tag| tag[1].to_lowercase()));
        }
        let aside = regex!(r"\s*\(Priority:? *(P[0-9]+)\)");
        let heading = regex!(r"(?i)^\W*((?:critical|high|medium|low) priority|P[0-9]+)\b");
        if let Some(found) =
            aside.captures(rest).or(heading.captures(rest).filter(|_| !self.is_task))
        {
            self.item.set_priority(&found[1]);
        }
        aside.replace(rest, "").trim().to_owned()
    }
}

/// Without the margin that all lines have, and with no two blank ones in a row.
fn text_of(lines: &[&Line]) -> String {
    let margin = |raw: &str| raw.len() - raw.trim_start_matches([' ', '\t']).len();
    let margin = lines.iter().filter(|it| !it.raw.is_empty()).map(|it| margin(it.raw)).min();
    let lines = lines.iter().map(|line| line.raw.get(margin.unwrap_or(0)..).unwrap_or(""));
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty()).join("\n")
}
