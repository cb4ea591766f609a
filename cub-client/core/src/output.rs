//! What a command returns, and the one place that prints it.

use std::io::{self, BufWriter, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use cub_proto::{Failure, Result, env};
use serde::Serialize;

use crate::report::text::harmless;
use crate::report::{Report, Screen};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Terminal,
    Agent,
    Json,
}

type Sink<'a> = BufWriter<&'a mut dyn Write>;
type JsonWriter = Box<dyn Fn(&mut Sink) -> serde_json::Result<()> + Send + Sync>;

/// A command's result in every format. Only the one that is asked for gets rendered.
#[derive(Default)]
pub struct Output {
    report: Option<Report>,
    /// Printed as it is, in place of the report.
    raw: Option<String>,
    json: Option<JsonWriter>,
    warnings: Vec<String>,
    exit_code: u8,
}

impl Output {
    pub fn new(report: Report, json: impl Serialize + Send + Sync + 'static) -> Self {
        Self { report: Some(report), ..Self::default() }.with_json(json)
    }

    /// Text that another program reads, printed byte for byte.
    pub fn raw(text: impl Into<String>) -> Self {
        Self { raw: Some(text.into()), ..Self::default() }
    }

    /// For a command that has printed all it had to say.
    pub fn none() -> Self {
        Self::default()
    }

    #[must_use]
    pub fn with_json(mut self, json: impl Serialize + Send + Sync + 'static) -> Self {
        self.json = Some(Box::new(move |sink| serde_json::to_writer_pretty(sink, &json)));
        self
    }

    /// Adds messages for standard error.
    #[must_use]
    pub fn warnings(mut self, warnings: Vec<String>) -> Self {
        self.warnings.extend(warnings);
        self
    }

    #[must_use]
    pub fn exit_code(mut self, exit_code: u8) -> Self {
        self.exit_code = exit_code;
        self
    }

    /// Lifts the limits of `--agent`.
    #[must_use]
    pub fn whole(mut self) -> Self {
        self.report = self.report.map(|report| report.whole(true));
        self
    }

    pub fn agent_text(&self) -> String {
        self.report.as_ref().map(Report::for_agent).or_else(|| self.raw.clone()).unwrap_or_default()
    }

    pub fn json_value(&self) -> serde_json::Value {
        let mut text = Vec::new();
        let _ = self.json.as_ref().map(|json| write_json(json, &mut text));
        serde_json::from_slice(&text).unwrap_or_default()
    }

    pub fn warning_lines(&self) -> &[String] {
        &self.warnings
    }

    /// Prints the result, and returns the exit code.
    pub fn print(self, format: Format) -> Result<u8> {
        for warning in &self.warnings {
            warn(warning);
        }
        match (format, &self.json, &self.raw, &self.report) {
            (Format::Json, Some(json), ..) => was_read(write_json(json, &mut io::stdout().lock()))?,
            (_, _, Some(raw), _) => print(raw)?,
            (Format::Agent, _, _, Some(report)) => print(&report.for_agent())?,
            (_, _, _, Some(report)) => print(&report.for_terminal(Screen::of_stdout()))?,
            _ => true,
        };
        let exit_code = self.exit_code;
        // A process prints one result, and freeing a long list piece by piece would delay its exit.
        std::mem::forget(self);
        Ok(exit_code)
    }
}

/// In pieces, since a whole backlog can come to hundreds of megabytes.
fn write_json(
    json: &dyn Fn(&mut Sink) -> serde_json::Result<()>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut sink = BufWriter::with_capacity(64 << 10, out);
    json(&mut sink)?;
    sink.write_all(b"\n")?;
    sink.flush()
}

/// Returns false if the reader has gone.
pub fn print_json(json: &impl Serialize) -> Result<bool> {
    was_read(write_json(&|sink| serde_json::to_writer_pretty(sink, json), &mut io::stdout().lock()))
}

/// Writes to standard output at once. Returns false if its reader has gone, which is no failure.
pub fn print(text: &str) -> Result<bool> {
    let mut stdout = io::stdout().lock();
    was_read(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
}

fn was_read(written: io::Result<()>) -> Result<bool> {
    match written {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => {
            Err(io::Error::new(error.kind(), format!("cannot write the output: {error}")).into())
        }
    }
}

/// Writes a line to standard error.
pub fn note(message: &str) {
    let _ = writeln!(io::stderr(), "{}", harmless(message));
}

pub fn warn(message: &str) {
    labelled("warning", AnsiColor::Yellow, message);
}

pub fn print_failure(failure: &Failure) {
    labelled("error", AnsiColor::Red, &failure.message);
    for hint in &failure.hints {
        labelled("hint", AnsiColor::Cyan, hint);
    }
}

/// Asks on a terminal. Without one, it fails and names the flag that says yes.
pub fn confirm(question: &str, flag: &str) -> Result<bool> {
    if !io::stdin().is_terminal() {
        return Err(Failure::usage(format!("there is no terminal to ask: {question}"))
            .hint(format!("Add {flag} to go ahead")));
    }
    let _ = write!(io::stderr(), "{} [y/N] ", harmless(question));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && env::text("NO_COLOR").is_none()
        && env::text("TERM").as_deref() != Some("dumb")
}

fn labelled(label: &str, colour: AnsiColor, message: &str) {
    let style = if wants_colour(&io::stderr()) { colour.on_default().bold() } else { Style::new() };
    let _ = writeln!(io::stderr(), "{style}{label}:{style:#} {}", harmless(message));
}
