//! Starting and stopping.

use std::net::TcpListener;

use rustix::process::{Pid, Signal, kill_process};

use super::server::Dashboard;
use crate::support::{Sandbox, Transport, wait_until};

#[test]
fn the_browser_gets_an_address_that_works_once() {
    let mut sandbox = Sandbox::new(Transport::Pipe);
    sandbox.install_script("my-browser", r#"echo "$@" > opened.tmp && mv opened.tmp opened"#);
    sandbox.set("BROWSER", "my-browser --new-tab");
    let dashboard = Dashboard::start_with(&sandbox, &["-p", "0"]);
    wait_until("the browser starts", || sandbox.root.join("opened").exists());

    let opened = sandbox.read("opened");
    assert!(!opened.contains(&dashboard.token), "other users can read a command line");
    let origin = format!("--new-tab http://127.0.0.1:{}", dashboard.port);
    let request = format!("GET {}", opened.trim().strip_prefix(&origin).unwrap());
    let visit = || dashboard.send(&request, &[&dashboard.host()], "");
    assert_eq!(visit().header("location"), dashboard.url);
    assert_eq!(visit().status, 401);
}

#[test]
fn ctrl_c_stops_it_cleanly_with_a_page_open() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let mut dashboard = Dashboard::start(&sandbox);
    let mut events = dashboard.events();
    events.next().unwrap();
    kill_process(Pid::from_child(&dashboard.process), Signal::INT).unwrap();
    assert!(dashboard.process.wait().unwrap().success());
}

#[test]
fn a_port_that_is_taken_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let said =
        Sandbox::new(Transport::Pipe).cub(&format!("dashboard --no-browser -p {port}")).fails(1);
    assert!(said.contains(&format!("port {port}")) && said.contains("--port 0"), "{said}");
}

#[test]
fn two_dashboards_with_no_port_named_both_start() {
    let sandbox = Sandbox::new(Transport::Pipe);
    let [first, second] = [(); 2].map(|()| Dashboard::start_with(&sandbox, &["--no-browser"]));
    assert_ne!(first.port, second.port);
    assert_eq!((first.get("/").status, second.get("/").status), (200, 200));
}

#[test]
fn outside_a_project_it_says_how_to_make_one() {
    let said = Sandbox::bare(Transport::Pipe).cub("dashboard --no-browser").fails(1);
    assert!(said.contains("cub init"), "{said}");
}
