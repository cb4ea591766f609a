//! Who is let in.

use serde_json::json;

use super::server::Dashboard;
use crate::support::{Sandbox, Transport};

const PATHS: [&str; 6] =
    ["/", "/graph", "/assets/main.js", "/api/board", "/api/tasks/demo-a", "/api/events"];
const JSON: &str = "Content-Type: application/json";

fn start() -> (Dashboard, Sandbox) {
    let sandbox = Sandbox::new(Transport::Pipe);
    sandbox.write_tasks([json!({ "id": "demo-a" })]);
    (Dashboard::start(&sandbox), sandbox)
}

#[test]
fn a_request_without_this_launchs_token_is_refused() {
    let (dashboard, sandbox) = start();
    let (host, earlier) = (dashboard.host(), Dashboard::start(&sandbox).bearer());
    let cut_short = format!("Authorization: Bearer {}", &dashboard.token[..8]);
    for offered in ["Accept: */*", "Authorization: Bearer ", &cut_short, &earlier] {
        for path in PATHS {
            let reply = dashboard.send(&format!("GET {path}"), &[&host, offered], "");
            assert_eq!(reply.status, 401, "{path} with {offered}");
            assert!(reply.body.contains("`cub dashboard` printed"), "{}", reply.body);
        }
        let close = dashboard.send("POST /api/tasks/demo-a/close", &[&host, offered, JSON], "{}");
        assert_eq!(close.status, 401);
    }
    assert_eq!(dashboard.send("GET /?token=", &[&host], "").status, 401);
    assert_eq!(dashboard.get("/api/tasks/demo-a").json(200)["state"], "ready");
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_the_token() {
    let (dashboard, _sandbox) = start();
    let (port, bearer) = (dashboard.port, dashboard.bearer());
    let own = dashboard.host();
    let foreign = [
        format!("Host: other.test:{port}"),
        format!("Host: localhost.other.test:{port}"),
        "Host: 127.0.0.1".to_owned(),
        "Accept: */*".to_owned(),
        format!("{own}\r\nOrigin: http://other.test:{port}"),
        format!("{own}\r\nOrigin: http://127.0.0.1:{}", port - 1),
        format!("{own}\r\nOrigin: null"),
    ];
    for headers in &foreign {
        let reads = PATHS.map(|path| format!("GET {path}"));
        for request in reads.iter().map(String::as_str).chain(["POST /api/tasks/demo-a/close"]) {
            let reply = dashboard.send(request, &[headers, &bearer, JSON], "{}");
            assert_eq!(reply.status, 403, "{request} with {headers}");
        }
    }
    let by_name = format!("Host: localhost:{port}\r\nOrigin: http://localhost:{port}");
    let task = dashboard.send("GET /api/tasks/demo-a", &[&by_name, &bearer], "");
    assert_eq!(task.json(200)["state"], "ready");
}

#[test]
fn the_cookie_opens_the_page_and_no_data() {
    let (dashboard, _sandbox) = start();
    let host = dashboard.host();
    let first = dashboard.send(&format!("GET /?token={}", dashboard.token), &[&host], "");
    let (cookie, attributes) = first.header("set-cookie").split_once(';').unwrap();
    assert!(attributes.contains("HttpOnly") && !cookie.contains(&dashboard.token));

    let cookies = format!("Cookie: théme=dark; {cookie}");
    let status = |path| dashboard.send(&format!("GET {path}"), &[&host, &cookies], "").status;
    assert_eq!(PATHS.map(status), [200, 200, 200, 401, 401, 401]);
}

#[test]
fn every_reply_carries_the_strict_policy() {
    let (dashboard, _sandbox) = start();
    let refused = dashboard.send("GET /", &[&dashboard.host()], "");
    let answered =
        ["/", "/api/board", "/assets/nothing.js", "/nothing"].map(|at| dashboard.get(at));
    for reply in answered.iter().chain([&refused]) {
        let policy = reply.header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'; script-src 'self';"), "{policy}");
        assert!(!policy.contains("unsafe") && policy.contains("frame-ancestors 'none'"));
        assert_eq!(reply.header("x-content-type-options"), "nosniff");
    }
}

/// All of 127/8 is loopback on Linux, and a server bound to every address would answer on it.
#[test]
#[cfg(target_os = "linux")]
fn it_listens_on_one_loopback_address_only() {
    let (dashboard, _sandbox) = start();
    assert!(std::net::TcpListener::bind(("127.0.0.2", dashboard.port)).is_ok());
}
