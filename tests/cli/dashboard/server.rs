//! A running dashboard, and just enough HTTP to question it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::support::Sandbox;

pub struct Dashboard {
    pub process: Child,
    pub url: String,
    pub port: u16,
    pub token: String,
}

pub struct Reply {
    pub status: u16,
    head: String,
    pub body: String,
}

impl Dashboard {
    pub fn start(sandbox: &Sandbox) -> Self {
        Self::start_with(sandbox, &["--no-browser", "--port", "0"])
    }

    pub fn start_with(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let mut command = sandbox.command("cub");
        command.args(["dashboard", "--json"]).args(flags).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let output = serde_json::Deserializer::from_reader(process.stdout.take().unwrap());
        let said: Value = output.into_iter().next().expect("the dashboard did not start").unwrap();
        let text = |key: &str| said[key].as_str().unwrap().to_owned();
        let port = said["port"].as_u64().unwrap().try_into().unwrap();
        Self { process, url: text("url"), port, token: text("token") }
    }

    pub fn host(&self) -> String {
        format!("Host: 127.0.0.1:{}", self.port)
    }

    pub fn bearer(&self) -> String {
        format!("Authorization: Bearer {}", self.token)
    }

    /// Sends exactly these headers. HTTP/1.0 keeps the reply in one piece.
    fn open(&self, request: &str, headers: &[&str], body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let length = format!("Content-Length: {}", body.len());
        let headers = [headers, &[&length]].concat().join("\r\n");
        stream
            .write_all(format!("{request} HTTP/1.0\r\n{headers}\r\n\r\n{body}").as_bytes())
            .unwrap();
        stream
    }

    pub fn send(&self, request: &str, headers: &[&str], body: &str) -> Reply {
        let mut reply = Vec::new();
        self.open(request, headers, body).read_to_end(&mut reply).unwrap();
        // The page's files are compressed.
        let reply = String::from_utf8_lossy(&reply);
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        let status = head.split(' ').nth(1).unwrap().parse().unwrap();
        Reply { status, head: head.to_owned(), body: body.to_owned() }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), &[&self.host(), &self.bearer()], "")
    }

    pub fn post(&self, path: &str, body: impl ToString) -> Reply {
        let headers = [&self.host(), &self.bearer(), "Content-Type: application/json"];
        self.send(&format!("POST {path}"), &headers, &body.to_string())
    }

    pub fn events(&self) -> impl Iterator<Item = Value> + use<> {
        let stream = self.open("GET /api/events", &[&self.host(), &self.bearer()], "");
        let lines = BufReader::new(stream).lines().map(|line| line.expect("no event came"));
        lines.filter_map(|line| serde_json::from_str(line.strip_prefix("data:")?).ok())
    }
}

impl Drop for Dashboard {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Reply {
    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        let found = self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        found.unwrap_or_else(|| panic!("no {name} in {}", self.head))
    }
}
