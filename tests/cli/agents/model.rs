//! A model server that plays scripts and records what it is asked.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use super::apis::{Answer, Api};
use super::script::{Reply, Turn, Usage};

/// The script for conversations that name none.
pub(super) const DEFAULT_SCRIPT: &str = "";
const JSON: &str = "content-type: application/json\r\n";

/// One call to the model.
#[derive(Clone, Debug)]
pub struct Request {
    /// The script that answered. None for a side request, such as for a title.
    pub script: Option<String>,
    pub body: Value,
    /// What the call was billed. None while it is unanswered, and when it was refused.
    pub usage: Option<Usage>,
}

impl Request {
    /// Every string in the request, unescaped, since CLIs put context under different keys.
    pub fn text(&self) -> String {
        let (mut text, mut pending) = (String::new(), vec![&self.body]);
        while let Some(value) = pending.pop() {
            match value {
                Value::String(string) => text.extend([string.as_str(), "\n"]),
                Value::Array(items) => pending.extend(items.iter().rev()),
                Value::Object(fields) => pending.extend(fields.values().rev()),
                _ => {}
            }
        }
        text
    }
}

#[derive(Default)]
struct State {
    project: PathBuf,
    scripts: Mutex<HashMap<String, VecDeque<Turn>>>,
    requests: Mutex<Vec<Request>>,
    stopped: AtomicBool,
}

pub(super) struct Model {
    socket: PathBuf,
    state: Arc<State>,
}

impl Model {
    /// Serves HTTP on a Unix socket, which can be reached from another network namespace.
    pub fn start(socket: &Path, project: &Path) -> Self {
        let listener = UnixListener::bind(socket).expect("the model's socket binds");
        let state = Arc::new(State { project: project.to_owned(), ..State::default() });
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if shared.stopped.load(Ordering::SeqCst) {
                    break;
                }
                let state = Arc::clone(&shared);
                // A CLI that is killed, or gives up, leaves a broken connection; that is no fault.
                thread::spawn(move || state.serve(&stream).ok());
            }
        });
        Self { socket: socket.to_owned(), state }
    }

    pub fn set_script(&self, name: &str, turns: impl IntoIterator<Item = Turn>) {
        self.state.scripts.lock().unwrap().insert(name.to_owned(), turns.into_iter().collect());
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.requests.lock().unwrap().clone()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.state.stopped.store(true, Ordering::SeqCst);
        // Wakes the thread that waits for a connection.
        UnixStream::connect(&self.socket).ok();
    }
}

impl State {
    /// The lane that the CLI says it works in, or else the project's root.
    fn working_folder(&self, request: &Value) -> PathBuf {
        let lane = regex::regex!(r"/[\w./-]+/cub/lanes/[\w-]+/cub-lane-\d+");
        lane.find(&request.to_string()).map_or(self.project.clone(), |it| it.as_str().into())
    }

    fn serve(&self, mut stream: &UnixStream) -> io::Result<()> {
        let (path, request) = read_request(stream)?;
        if path.ends_with("count_tokens") || path.ends_with(":countTokens") {
            return send_json(stream, 200, &json!({"input_tokens": 100, "totalTokens": 100}));
        }
        let Some(api) = Api::at(&path) else {
            return send_json(stream, 404, &json!({}));
        };
        let (script, mut turn) = self.next_turn(api, &request);
        let number = {
            let mut requests = self.requests.lock().unwrap();
            requests.push(Request { script, body: request.clone(), usage: None });
            requests.len()
        };
        loop {
            thread::sleep(turn.delay);
            match &turn.reply {
                Reply::Decided(decide) => turn = decide(&request.to_string()),
                Reply::Silence => return io::copy(&mut stream, &mut io::sink()).map(drop),
                Reply::Error { status, kind } => {
                    return send_json(stream, *status, &api.error(*status, kind));
                }
                Reply::Refusal { status, error } => {
                    let body = json!({"type": "error", "error": error}).to_string();
                    return send(stream, *status, &format!("{JSON}{}", turn.headers), &body);
                }
                Reply::HangUp => return Ok(()),
                Reply::Blocks(blocks) => {
                    self.requests.lock().unwrap()[number - 1].usage = Some(turn.usage);
                    let answer = Answer {
                        number,
                        request: &request,
                        blocks,
                        usage: turn.usage,
                        project: &self.working_folder(&request),
                    };
                    return if request["stream"] == true || path.ends_with(":streamGenerateContent")
                    {
                        send_events(stream, &turn.headers, &api.events(&answer))
                    } else {
                        send_json(stream, 200, &api.whole(&answer))
                    };
                }
            }
        }
    }

    /// Plays the script whose `[[name]]` comes last in the user's messages.
    fn next_turn(&self, api: Api, request: &Value) -> (Option<String>, Turn) {
        let offers_tools = request["tools"].as_array().is_some_and(|tools| !tools.is_empty());
        if !offers_tools && api != Api::Responses {
            return (None, Turn::text("ok"));
        }
        let conversation = request[api.conversation_key()].as_array().into_iter().flatten();
        let said: String = conversation
            .filter(|message| message["role"] == "user")
            .map(Value::to_string)
            .collect();
        let mut scripts = self.scripts.lock().unwrap();
        let named = said.rsplit("[[").filter_map(|rest| Some(rest.split_once("]]")?.0));
        let name = { named }.find(|name| scripts.contains_key(*name)).unwrap_or(DEFAULT_SCRIPT);
        let turn = scripts.get_mut(name).and_then(|turns| match turns.front() {
            Some(turn) if turn.repeats => Some(turn.clone()),
            _ => turns.pop_front(),
        });
        (Some(name.to_owned()), turn.unwrap_or_else(|| Turn::text("done")))
    }
}

/// The path, without its query, and the JSON body.
fn read_request(stream: &UnixStream) -> io::Result<(String, Value)> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or_default();
    let length = head.iter().find_map(|line| {
        line.to_ascii_lowercase().strip_prefix("content-length:")?.trim().parse().ok()
    });
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    Ok((path.to_owned(), serde_json::from_slice(&body).unwrap_or_default()))
}

fn send_json(stream: &UnixStream, status: u16, body: &Value) -> io::Result<()> {
    send(stream, status, JSON, &body.to_string())
}

fn send_events(stream: &UnixStream, headers: &str, events: &[Value]) -> io::Result<()> {
    let frame = |event: &Value| match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    send(
        stream,
        200,
        &format!("content-type: text/event-stream\r\n{headers}"),
        &events.iter().map(frame).collect::<String>(),
    )
}

fn send(mut stream: &UnixStream, status: u16, headers: &str, body: &str) -> io::Result<()> {
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status} Scripted\r\n{headers}\
         content-length: {length}\r\nconnection: close\r\n\r\n"
    );
    stream.write_all((head + body).as_bytes())
}
