//! Listens to a running harness: its records, its noise, its transcript and its silence.

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use cub_proto::{Result, disk};
use jiff::Timestamp;
use serde_json::Value;

use super::harness::Driver;
use super::reading::Reading;
use super::retries::Retries;
use super::{Ending, Fault, FaultKind, Harness, Job, Progress, Trip};
use crate::base::process::{Exit, Lines, Seen, Tail};
use crate::model::cost::transcript::{Position, Transcript};
use crate::model::cost::{Prices, Spend};

const MAX_LOG_BYTES: usize = 16 << 20;
/// How much output that is not a record makes a flood.
const MAX_NOISE_BYTES: usize = 16 << 20;
const POLL_EVERY: Duration = Duration::from_millis(200);

pub(super) struct Session {
    harness: &'static Harness,
    pub driver: Box<dyn Driver>,
    pub reading: Reading,
    transcript: Option<(PathBuf, Transcript)>,
    retries: Retries,
    /// How far the driver has seen that transcript.
    position: Position,
    lines: Lines,
    /// Whatever it printed that was not a record, which is where a crash explains itself.
    noise: Tail,
    noise_bytes: usize,
    log: Option<fs_err::File>,
    log_bytes: usize,
    started_at: Instant,
    heard_at: Instant,
    polled_at: Instant,
}

impl Session {
    pub fn new(harness: &'static Harness, job: &Job) -> Result<Self> {
        let now = Instant::now();
        Ok(Self {
            harness,
            driver: (harness.driver)(),
            transcript: None,
            reading: Reading {
                model: job.model.clone().unwrap_or_default(),
                is_unmeasured: harness.is_template(),
                ..Reading::default()
            },
            retries: Retries::default(),
            position: Position::default(),
            lines: Lines::default(),
            noise: Tail::default(),
            noise_bytes: 0,
            log: job.log.as_deref().map(disk::open_to_append).transpose()?,
            log_bytes: 0,
            started_at: now,
            heard_at: now,
            polled_at: now,
        })
    }

    pub fn take(&mut self, seen: Seen) {
        match seen {
            Seen::Stdout(bytes) => {
                self.heard_at = Instant::now();
                let mut lines = std::mem::take(&mut self.lines);
                let mut logged = Vec::new();
                lines.push(bytes, |line| self.take_line(line, &mut logged));
                self.lines = lines;
                self.write_log(&logged);
            }
            Seen::Stderr(bytes) => {
                self.take_noise(bytes);
                self.write_log(bytes);
            }
            Seen::Nothing => {}
        }
        if self.polled_at.elapsed() > POLL_EVERY {
            self.poll_transcript();
        }
    }

    fn poll_transcript(&mut self) {
        self.polled_at = Instant::now();
        let reading = &mut self.reading;
        if self.transcript.is_none() && !reading.session_id.is_empty() {
            let path = self.driver.find_transcript(&reading.session_id);
            self.transcript = path.map(|path| (path, Transcript::default()));
        }
        let Some((path, transcript)) = &mut self.transcript else { return };
        super::transcript::read(transcript, self.harness.name(), path);
        let read_line = |line: &[u8]| self.driver.read_transcript_line(line, reading);
        let _ = super::transcript::read_new(path, &mut self.position, read_line);
        // Codex's stream never names the model.
        if let Some(call) = transcript.calls.values().find(|call| !call.model.is_empty()) {
            reading.model.clone_from(&call.model);
        }
        reading.calls = transcript.calls.values().cloned().collect();
        if !reading.has_totals {
            reading.tokens.clear();
            transcript.calls.values().for_each(|call| reading.add_tokens(&call.model, call.tokens));
        }
    }

    fn take_line(&mut self, line: &[u8], logged: &mut Vec<u8>) {
        let record = line.starts_with(b"{").then(|| serde_json::from_slice::<Value>(line).ok());
        match record.flatten() {
            Some(record) => {
                self.driver.read(&record, &mut self.reading);
                if self.retries.note(self.reading.retry.take(), Timestamp::now()) {
                    (self.reading.fault, self.reading.hopeless) = (self.retries.cause(), true);
                }
                // Claude Code's pieces of a message are followed by the whole.
                if record["type"] == "stream_event" {
                    return;
                }
            }
            None => {
                self.driver.read_text(&String::from_utf8_lossy(line), &mut self.reading);
                self.take_noise(line);
            }
        }
        logged.extend_from_slice(line);
    }

    fn take_noise(&mut self, bytes: &[u8]) {
        self.noise.push(bytes);
        self.noise_bytes += bytes.len();
    }

    fn write_log(&mut self, bytes: &[u8]) {
        self.log_bytes += bytes.len();
        if let Some(log) = &mut self.log {
            // A full disk must not end a session that is being paid for.
            if self.log_bytes > MAX_LOG_BYTES {
                let _ = log.write_all(b"\n[cub: the rest of the output is not kept]\n");
                self.log = None;
            } else if log.write_all(bytes).is_err() {
                self.log = None;
            }
        }
    }

    pub fn finish(&mut self) {
        let mut logged = Vec::new();
        std::mem::take(&mut self.lines).flush(|line| self.take_line(line, &mut logged));
        self.write_log(&logged);
        self.poll_transcript();
    }

    pub fn progress(&mut self, prices: &Prices) -> Progress {
        Progress {
            activity: std::mem::take(&mut self.reading.activity),
            spend: self.reading.spend(prices),
            quota: self.reading.quota.clone(),
            finished: self.reading.finished,
        }
    }

    pub fn must_end(&self, job: &Job) -> Option<Ending> {
        let over = |since: Instant, limit: Option<Duration>| {
            limit.is_some_and(|limit| since.elapsed() > limit)
        };
        // Time that runs out during an outage is not the agent's fault.
        let trip = |trip| self.retries.cause().map_or(Ending::Tripped(trip), Ending::Failed);
        if self.reading.hopeless {
            self.reading.fault.clone().map(Ending::Failed)
        } else if self.noise_bytes > MAX_NOISE_BYTES {
            Some(Ending::Tripped(Trip::Flood))
        } else if over(self.started_at, job.time_limit) {
            Some(trip(Trip::TimeLimit))
        } else {
            over(self.heard_at, job.silence_limit).then(|| trip(Trip::Silence))
        }
    }

    /// Neither signal is enough alone: a harness can report an error and exit 0, or just crash.
    pub fn ending(&self, exit: Exit) -> Ending {
        let status = match exit {
            Exit::Code(code) => self.driver.status_of_exit(code),
            _ => None,
        };
        let retried = || self.retries.cause().filter(|_| exit != Exit::Code(0));
        Ending::Failed(match self.reading.fault.clone().or_else(retried) {
            Some(fault) if status.is_some() => Fault::classify(status, &fault.message),
            Some(fault) => fault,
            None if exit == Exit::Code(0) => return Ending::Finished,
            None => {
                let noise = self.noise.last_lines();
                let last = noise.lines().rev().filter(|line| !line.trim().is_empty()).take(3);
                let words: Vec<&str> = last.collect::<Vec<_>>().into_iter().rev().collect();
                match words.join(" ") {
                    words if words.is_empty() && status.is_none() => {
                        Fault::new(FaultKind::Other, &format!("it {exit}"))
                    }
                    words => Fault::classify(status, &format!("it {exit}: {words}")),
                }
            }
        })
    }
}

/// What a run of `harness` that printed `stream` and exited 0 spent, and how it ended. For the fuzzer.
pub fn replay(harness: &'static Harness, stream: &[u8]) -> Result<(Spend, Ending)> {
    let mut session = Session::new(harness, &Job::default())?;
    session.take(Seen::Stdout(stream));
    Ok((session.reading.spend(&Prices::default()), session.ending(Exit::Code(0))))
}
