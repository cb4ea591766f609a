//! Turns a task's Markdown into a tree that the page builds elements from. No HTML is ever
//! produced or passed on, so there is none to sanitise.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};
use serde::Serialize;

/// Deeper nesting is flattened, since writing and drawing the tree both recurse.
const MAX_DEPTH: usize = 24;
const LINK_SCHEMES: [&str; 3] = ["http://", "https://", "mailto:"];

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Node {
    Text(String),
    Element(Element),
}

#[derive(Debug, Default, Serialize)]
pub struct Element {
    tag: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    href: Option<String>,
    /// The first number of an ordered list.
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<u64>,
    children: Vec<Node>,
}

impl Element {
    fn new(tag: &'static str) -> Self {
        Self { tag, ..Self::default() }
    }

    fn add_text(&mut self, text: &str) {
        match self.children.last_mut() {
            Some(Node::Text(before)) => before.push_str(text),
            _ => self.children.push(Node::Text(text.to_owned())),
        }
    }

    fn add(&mut self, child: Self) {
        self.children.push(Node::Element(child));
    }
}

pub fn parse(text: &str) -> Vec<Node> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut current = Element::default();
    let mut ancestors = Vec::new();
    let mut flattened = 0;
    for event in Parser::new_ext(&cub_proto::markdown::flatten(text), options) {
        match event {
            Event::Start(_) if ancestors.len() == MAX_DEPTH => flattened += 1,
            Event::End(_) if flattened > 0 => flattened -= 1,
            Event::Start(tag) => {
                let child = element(&tag, &current);
                ancestors.push(std::mem::replace(&mut current, child));
            }
            Event::End(_) => {
                let child = std::mem::replace(&mut current, ancestors.pop().unwrap_or_default());
                current.add(child);
            }
            Event::Code(text) => {
                let mut code = Element::new("code");
                code.add_text(&text);
                current.add(code);
            }
            Event::Text(text)
            | Event::Html(text)
            | Event::InlineHtml(text)
            | Event::InlineMath(text)
            | Event::DisplayMath(text)
            | Event::FootnoteReference(text) => current.add_text(&text),
            // People break the lines of a task as they want them read, as in an issue tracker.
            Event::SoftBreak | Event::HardBreak => current.add(Element::new("br")),
            Event::Rule => current.add(Element::new("hr")),
            Event::TaskListMarker(done) => current.add_text(if done { "☑ " } else { "☐ " }),
        }
    }
    current.children
}

fn element(tag: &Tag<'_>, parent: &Element) -> Element {
    Element::new(match tag {
        Tag::Link { link_type: LinkType::Email, dest_url, .. } => {
            return link(&format!("mailto:{dest_url}"));
        }
        // An image becomes a link, because the page loads nothing from the network.
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => return link(dest_url),
        Tag::List(Some(first)) => return Element { start: Some(*first), ..Element::new("ol") },
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Paragraph => "p",
        Tag::Heading { .. } => "h4",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) | Tag::HtmlBlock => "pre",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "del",
        Tag::Table(_) => "table",
        Tag::TableHead => "thead",
        Tag::TableRow => "tr",
        Tag::TableCell if parent.tag == "thead" => "th",
        Tag::TableCell => "td",
        _ => "span",
    })
}

fn link(url: &str) -> Element {
    let lower = url.to_ascii_lowercase();
    if LINK_SCHEMES.iter().any(|scheme| lower.starts_with(scheme)) {
        Element { href: Some(url.to_owned()), ..Element::new("a") }
    } else {
        Element::new("span")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The tree on one line: `p("a" em("b"))`.
    fn outline(nodes: &[Node]) -> String {
        let parts = nodes.iter().map(|node| match node {
            Node::Text(text) => format!("{text:?}"),
            Node::Element(Element { tag, href, children, .. }) => {
                let href = href.as_ref().map(|href| format!("<{href}>")).unwrap_or_default();
                format!("{tag}{href}({})", outline(children))
            }
        });
        parts.collect::<Vec<_>>().join(" ")
    }

    /// The depth of the tree, after checking every link in it.
    fn checked_depth(nodes: &[Node]) -> usize {
        let depths = nodes.iter().map(|node| match node {
            Node::Text(_) => 0,
            Node::Element(element) => {
                let href = element.href.as_deref().unwrap_or("https://").to_ascii_lowercase();
                assert!(LINK_SCHEMES.iter().any(|scheme| href.starts_with(scheme)), "{href}");
                1 + checked_depth(&element.children)
            }
        });
        depths.max().unwrap_or(0)
    }

    #[test]
    fn common_markdown_keeps_its_structure() {
        assert_eq!(
            outline(&parse("# Plan\n\nUse `a` **now**\n\n- [x] one\n\n|h|\n|-|\n|c|")),
            r#"h4("Plan") p("Use " code("a") " " strong("now")) ul(li("☑ one")) table(thead(th("h")) tr(td("c")))"#
        );
    }

    #[test]
    fn html_stays_text() {
        assert_eq!(
            outline(&parse("<script>go()</script>\n\na <img src=x onerror=go()>")),
            r#"pre("<script>go()</script>\n") p("a <img src=x onerror=go()>")"#
        );
    }

    #[test]
    fn only_web_and_mail_links_keep_their_address() {
        assert_eq!(
            outline(&parse("[a](JavaScript:go())[b](/api/x)![c](HTTPS://x.test/c.png)<d@x.test>")),
            r#"p(span("a") span("b") a<HTTPS://x.test/c.png>("c") a<mailto:d@x.test>("d@x.test"))"#
        );
    }

    #[test]
    fn deep_nesting_is_flattened_and_keeps_its_text() {
        let tree = parse(&format!("{}deep\n\nafter", "> ".repeat(50_000)));
        assert_eq!(checked_depth(&tree), MAX_DEPTH);
        let outline = outline(&tree);
        assert!(outline.contains(r#"("deep")"#) && outline.ends_with(r#" p("after")"#));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn garbage_gives_a_shallow_tree_with_safe_links(
            text in r"(\[a\]\(|javascript:|http://|[-*_>|<`#!\[\]()&;:\n ]|\PC){0,200}"
        ) {
            prop_assert!(checked_depth(&parse(&text)) <= MAX_DEPTH + 1);
        }
    }
}
