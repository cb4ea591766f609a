//! Decides who may talk to the server, and tells the browser what the page may do.
//!
//! Any program of any user can reach a loopback port, and so can any web page in the user's
//! browser. The token keeps out the first; the Host and Origin checks keep out the second as well.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use cub_proto::Failure;
use uuid::Uuid;

use super::api::Refusal;

/// Only the server's own files run, and no string can be assigned where markup is parsed.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
];

/// The secrets of one launch.
pub struct Guard {
    port: u16,
    /// Opens everything. The API takes it only as a bearer token.
    token: String,
    /// A cookie that opens the page's files and no data. Browsers send a cookie to every port of
    /// a host, so it must not be the token.
    pass: String,
    /// Good for the token once. It stands in for the token on the browser's command line, which
    /// other users can read.
    ticket: String,
    ticket_used: AtomicBool,
}

impl Guard {
    pub fn new(port: u16) -> Self {
        let secret = || Uuid::new_v4().simple().to_string();
        Self {
            port,
            token: secret(),
            pass: secret(),
            ticket: secret(),
            ticket_used: AtomicBool::new(false),
        }
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    /// The address to show to the user.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    /// The address to start a browser with.
    pub fn one_time_url(&self) -> String {
        format!("http://127.0.0.1:{}/?ticket={}", self.port, self.ticket)
    }

    fn cookie_name(&self) -> String {
        format!("cub-dashboard-{}", self.port)
    }

    /// A page that points its own name at 127.0.0.1 still sends that name as the Host.
    fn is_addressed_by_own_page(&self, headers: &HeaderMap) -> bool {
        let host = text(headers, header::HOST);
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        let origin_fits = !headers.contains_key(header::ORIGIN)
            || text(headers, header::ORIGIN).strip_prefix("http://") == Some(host);
        matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string() && origin_fits
    }

    async fn answer(&self, request: Request, next: Next) -> Response {
        let headers = request.headers();
        if !self.is_addressed_by_own_page(headers) {
            let failure = Failure::usage("The dashboard answers only its own page, on 127.0.0.1");
            return Refusal::new(StatusCode::FORBIDDEN, failure).into_response();
        }
        let bearer = text(headers, header::AUTHORIZATION).strip_prefix("Bearer ");
        if is_secret(bearer, &self.token) {
            return next.run(request).await;
        }
        if request.uri().path().starts_with("/api/") {
            let failure = Failure::usage("The token is missing, or is from an earlier launch")
                .hint("Open the address that `cub dashboard` printed");
            return Refusal::new(StatusCode::UNAUTHORIZED, failure).into_response();
        }

        let query = request.uri().query().unwrap_or_default();
        if is_secret(value_of("token", query, '&'), &self.token) {
            let cookie =
                format!("{}={}; HttpOnly; SameSite=Lax; Path=/", self.cookie_name(), self.pass);
            return ([(header::SET_COOKIE, cookie)], next.run(request).await).into_response();
        }
        if is_secret(value_of("ticket", query, '&'), &self.ticket)
            && !self.ticket_used.swap(true, Ordering::Relaxed)
        {
            return Redirect::to(&self.url()).into_response();
        }
        let cookies = text(headers, header::COOKIE);
        if is_secret(value_of(&self.cookie_name(), cookies, ';'), &self.pass) {
            return next.run(request).await;
        }
        let advice =
            "Open the address that `cub dashboard` printed. It holds this launch's token.\n";
        (StatusCode::UNAUTHORIZED, advice).into_response()
    }
}

/// The middleware in front of every route.
pub async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = guard.answer(request, next).await;
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Other programs' cookies arrive in the same header as ours, and may hold any UTF-8.
fn text(headers: &HeaderMap, name: HeaderName) -> &str {
    let value = headers.get(name).map(HeaderValue::as_bytes);
    std::str::from_utf8(value.unwrap_or_default()).unwrap_or_default()
}

fn value_of<'a>(name: &str, pairs: &'a str, separator: char) -> Option<&'a str> {
    pairs.split(separator).find_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('='))
}

/// Takes the same time wherever the first difference is.
fn is_secret(offered: Option<&str>, secret: &str) -> bool {
    offered.is_some_and(|offered| {
        let difference = offered.bytes().zip(secret.bytes()).fold(0, |sum, (a, b)| sum | (a ^ b));
        offered.len() == secret.len() && difference == 0
    })
}
