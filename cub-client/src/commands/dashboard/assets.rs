//! The page's files, built into the binary.

use axum::Router;
use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;

/// Each view has an address of its own, and all of them are the one page.
const VIEWS: [&str; 6] = ["/", "/board", "/graph", "/spend", "/live", "/inbox"];

/// Each name with its content, which `build.rs` has compressed.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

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
    ([(header::CONTENT_TYPE, kind), (header::CONTENT_ENCODING, "gzip")], *content).into_response()
}
