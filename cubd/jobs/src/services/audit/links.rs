//! Finds relative links in Markdown that lead nowhere.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use cub_proto::v1::{AuditFinding, AuditFindingKind};
use cub_proto::words::clip;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};
use regex::regex;

use super::files;
use crate::base::git::Repository;

#[derive(Debug, Default)]
struct Page {
    /// Each relative link, with its line.
    links: Vec<(String, u32)>,
    anchors: HashSet<String>,
}

/// Checks the links of many pages, and reads the headings of each target once.
pub struct Checker<'a> {
    root: &'a Path,
    /// Where a forge takes `/` from. It is above `root` for a project in a subfolder.
    worktree: Option<PathBuf>,
    anchors: HashMap<PathBuf, Option<HashSet<String>>>,
}

impl<'a> Checker<'a> {
    pub fn new(root: &'a Path) -> Self {
        let worktree = Repository::containing(root).map(|repository| repository.worktree);
        Self { root, worktree, anchors: HashMap::new() }
    }

    pub fn check(&mut self, path: &str, text: &str) -> Vec<AuditFinding> {
        let file = self.root.join(path);
        let broken = Page::parse(text).links.into_iter().filter_map(|(link, line)| {
            let message = format!("{}: {}", clip(&link, 120), self.fault(&file, &link)?);
            Some(super::finding(AuditFindingKind::BrokenLink, path, line, message))
        });
        broken.collect()
    }

    /// On a forge, such a link leads to the project's own pages, as `../../issues` does.
    fn leaves_the_repository(&self, from: &Path, address: &str) -> bool {
        let climbs = address.split('/').take_while(|part| *part == "..").count();
        let inside = self.worktree.as_ref().and_then(|top| from.strip_prefix(top).ok());
        inside.is_some_and(|inside| climbs > inside.components().count())
    }

    fn fault(&mut self, from: &Path, link: &str) -> Option<&'static str> {
        let (address, fragment) = link.split_once('#').unwrap_or((link, ""));
        let address = percent_decode(address.split('?').next()?);
        let target = match address.strip_prefix('/') {
            _ if address.is_empty() => from.to_owned(),
            Some(from_root) => (self.worktree.as_ref().map(|top| top.join(from_root)))
                .filter(|target| target.exists() && !self.root.join(from_root).exists())
                .unwrap_or_else(|| self.root.join(from_root)),
            None if self.leaves_the_repository(from, &address) => return None,
            None => from.parent()?.join(&address),
        };
        if !target.exists() {
            // Wikis and site generators link to a page without its extension, or to what it becomes.
            let generated = target.extension().is_none_or(|extension| extension == "html");
            return (!(generated && target.with_extension("md").exists()))
                .then_some("no such file");
        }
        let anchor = plain(&percent_decode(fragment));
        let line_number = anchor.starts_with('l')
            && anchor.chars().all(|letter| letter == 'l' || letter.is_ascii_digit());
        let is_given = ["", "top", "readme"].contains(&&*anchor) || line_number;
        if is_given || !files::is_markdown(&target) {
            return None;
        }
        let anchors = self.anchors.entry(target);
        let anchors =
            anchors.or_insert_with_key(|path| Some(Page::parse(&files::read_text(path)?).anchors));
        (!anchors.as_ref()?.contains(&anchor)).then_some("no such heading")
    }
}

impl Page {
    fn parse(text: &str) -> Self {
        let text = &*cub_proto::markdown::flatten(text);
        let options = Options::ENABLE_TABLES
            | Options::ENABLE_FOOTNOTES
            | Options::ENABLE_HEADING_ATTRIBUTES
            | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
        let line_ends: Vec<_> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let mut page = Self::default();
        let mut heading = None;
        let mut repeats: HashMap<String, u32> = HashMap::new();
        let mut commented = false;
        for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
            let line = line_ends.partition_point(|end| *end < range.start) as u32 + 1;
            match event {
                Event::Start(Tag::Link { link_type: LinkType::Email, .. }) => {}
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.link(&dest_url, line)
                }
                Event::Start(Tag::Heading { id, .. }) => {
                    page.anchors.extend(id.as_deref().map(plain));
                    heading = Some(String::new());
                }
                Event::Text(words) | Event::Code(words) => {
                    heading.iter_mut().for_each(|title| *title += &plain(&words))
                }
                Event::End(TagEnd::Heading(_)) => {
                    let title = heading.take().unwrap_or_default();
                    let earlier = repeats.entry(title.clone()).or_default();
                    let anchor = if *earlier == 0 { title } else { format!("{title}{earlier}") };
                    page.anchors.insert(anchor);
                    *earlier += 1;
                }
                Event::Html(html) | Event::InlineHtml(html) => {
                    commented |= html.contains("<!--");
                    let attributes = regex!(r#"\s(href|src|id|name)=["']([^"']*)["']"#);
                    for found in attributes.captures_iter(&html).filter(|_| !commented) {
                        let (_, [name, value]) = found.extract();
                        match name {
                            "href" | "src" => page.link(value, line),
                            _ => page.anchors.extend([plain(value)]),
                        }
                    }
                    commented &= !html.contains("-->");
                }
                _ => {}
            }
        }
        page
    }

    fn link(&mut self, link: &str, line: u32) {
        // A scheme, a host, or a placeholder that a site generator fills in.
        if !link.is_empty() && !regex!(r"^[A-Za-z][A-Za-z0-9+.-]*:|^//|[{$<]").is_match(link) {
            self.links.push((link.to_owned(), line));
        }
    }
}

/// Renderers differ in what they make of punctuation in a heading, so anchors compare without it.
fn plain(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn percent_decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn broken(text: &str) -> Vec<String> {
        let root = tempfile::tempdir().unwrap();
        fs_err::create_dir(root.path().join("docs")).unwrap();
        let notes = "# The `run` loop!\n## Twice\n## Twice\n<a id=\"here\"></a>";
        fs_err::write(root.path().join("my notes.md"), notes).unwrap();
        fs_err::write(root.path().join("docs/page.md"), text).unwrap();
        let findings = Checker::new(root.path()).check("docs/page.md", text);
        findings.iter().map(|finding| format!("{} {}", finding.line, finding.message)).collect()
    }

    #[test]
    fn sound_links_and_links_that_are_not_ours_pass() {
        let text = "# Top part\n[a](../my%20notes.md#the-run-loop) [b](<../my notes.md#twice-1>) [c](/docs/) [d](#top-part)\n\
                    [e](https://example.com/x) [f](mailto:a@example.com) <a@example.com> [g](page) [h](page.md?plain=1#L3)\n\
                    [i](/my%20notes.md#here) `[j](gone.md)`\n\n```\n[k](gone.md)\n```\n<!--\n<img src=\"gone.png\">\n-->\n";
        assert_eq!(broken(text), [""; 0]);
    }

    #[test]
    fn a_link_is_found_however_deep_its_list_is() {
        let text = format!("a\n\n{}[a](gone.md)\n", "- ".repeat(500_000));
        assert_eq!(broken(&text), ["3 gone.md: no such file"]);
    }

    #[test]
    fn each_kind_of_broken_link_is_reported_with_its_line() {
        let text = "[a](gone.md)\r\n![b](gone.png)\r\n[c][ref]\r\n[d](#nowhere)\r\n\r\n<img src=\"100%.png\">\r\n\r\n[ref]: ../gone\r\n";
        let expected = [
            "1 gone.md: no such file",
            "2 gone.png: no such file",
            "3 ../gone: no such file",
            "4 #nowhere: no such heading",
            "6 100%.png: no such file",
        ];
        assert_eq!(broken(text), expected);
    }
}
