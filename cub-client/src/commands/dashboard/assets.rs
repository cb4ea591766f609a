//! The page's files, built into the binary.

use axum::Router;
use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;

/// Each view has an address of its own, and all of them are the one page.
const VIEWS: [&str; 5] = ["/", "/board", "/graph", "/spend", "/live"];

macro_rules! embed {
    ($($name:literal,)+) => { &[$(($name, include_str!(concat!("page/", $name)))),+] };
}

const FILES: &[(&str, &str)] = embed![
    "base.css",
    "board/board.css",
    "board/board.js",
    "board/card.js",
    "board/toolbar.js",
    "graph/drawing.js",
    "graph/graph.css",
    "graph/graph.js",
    "graph/layout.js",
    "graph/viewport.js",
    "icon.svg",
    "lib/api.js",
    "lib/changes.js",
    "lib/elements.js",
    "lib/format.js",
    "lib/route.js",
    "lib/token.js",
    "live/live.css",
    "live/live.js",
    "main.js",
    "parts/icons.js",
    "parts/modal.js",
    "parts/notices.js",
    "parts/parts.css",
    "parts/tasks.js",
    "parts/widgets.js",
    "shell/app.js",
    "shell/shell.css",
    "shell/shortcuts.js",
    "shell/theme.js",
    "spend/charts.js",
    "spend/spend.css",
    "spend/spend.js",
    "task/actions.js",
    "task/create.js",
    "task/drawer.js",
    "task/markdown.js",
    "task/submit.js",
    "task/task.css",
    "vendor/dagre.LICENSE",
    "vendor/dagre.js",
    "vendor/hooks.js",
    "vendor/preact.LICENSE",
    "vendor/preact.js",
];

pub fn routes() -> Router {
    let page = get(async || Html(include_str!("page/index.html")));
    let files = Router::new().route("/assets/{*name}", get(file));
    VIEWS.into_iter().fold(files, |router, view| router.route(view, page.clone()))
}

async fn file(Path(name): Path<String>) -> Response {
    let Some((_, content)) = FILES.iter().find(|(known, _)| *known == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let kind = match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    };
    ([(header::CONTENT_TYPE, kind)], *content).into_response()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::PathBuf;

    use super::*;

    #[test]
    fn every_file_of_the_page_is_embedded() {
        let page = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("src/commands/dashboard/page");
        let mut on_disk = BTreeSet::new();
        let mut unvisited = vec![page.clone()];
        while let Some(path) = unvisited.pop() {
            if path.is_dir() {
                unvisited.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            } else {
                on_disk.insert(path.strip_prefix(&page).unwrap().display().to_string());
            }
        }
        on_disk.retain(|name| !name.ends_with(".d.ts") && name != "index.html");
        assert_eq!(on_disk, FILES.iter().map(|(name, _)| (*name).to_owned()).collect());
    }
}
