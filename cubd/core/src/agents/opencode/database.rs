//! OpenCode's SQLite database, which holds every conversation. One is named by the database's path
//! and then its id. Each answer has its tokens and cost, and a subagent is a session with a parent.

use std::path::{Path, PathBuf};
use std::time::Duration;

use cub_proto::harnesses;
use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags};
use serde_json::Value;

use crate::agents::reading::text;
use crate::agents::transcript::{Database, Format, Found};
use crate::model::cost::transcript::{Call, Subagent, Transcript};

pub const FORMAT: Format = Format {
    read_line: |_, _, _, _| (),
    side_files: |_| Vec::new(),
    finish: |_, _| (),
    read_document: None,
    find,
    database: Some(Database { stamp, read }),
};

const BUSY_LIMIT: Duration = Duration::from_secs(1);
/// A session, and its subagents at any depth.
const FAMILY: &str = "WITH RECURSIVE family(id, parent, began) AS (
    SELECT id, NULL, time_created FROM session WHERE id = ?1
    UNION SELECT session.id, parent_id, time_created FROM session JOIN family ON parent_id = family.id)";
const MESSAGES: &str = "family CROSS JOIN message ON message.session_id = family.id";

fn connect(file: &Path) -> Option<Connection> {
    // The path may come from a hook's payload, and opening a pipe would wait for ever.
    let file = Some(file).filter(|file| file.is_file())?;
    let database = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY).ok()?;
    database.busy_timeout(BUSY_LIMIT).ok().map(|()| database)
}

fn open(conversation: &Path) -> Option<(Connection, &str)> {
    Some((connect(conversation.parent()?)?, conversation.file_name()?.to_str()?))
}

fn find(_roots: &[PathBuf]) -> Vec<Found> {
    let list = |file: PathBuf| {
        let database = connect(&file)?;
        let query = database.prepare("SELECT id, directory FROM session WHERE parent_id IS NULL");
        let found = |row: &rusqlite::Row| {
            let (id, cwd): (String, String) = row.try_into()?;
            Ok(Found { path: file.join(&id), id, cwd: cwd.into(), is_main: true })
        };
        Some(query.ok()?.query_map((), found).ok()?.flatten().collect())
    };
    harnesses::opencode_database().and_then(list).unwrap_or_default()
}

fn stamp(conversation: &Path) -> u64 {
    let Some((database, id)) = open(conversation) else { return 0 };
    let query = format!("{FAMILY} SELECT sum(time_updated % 1000000007) FROM {MESSAGES}");
    database.query_row(&query, [id], |row| row.get(0)).map_or(0, i64::unsigned_abs)
}

fn read(transcript: &mut Transcript, conversation: &Path) -> u64 {
    let Some((database, id)) = open(conversation) else { return 0 };
    // No file has this key, so nothing is ever read afresh: `/undo` deletes answers that were paid for.
    let key = conversation.to_string_lossy().into_owned();
    let mut cursor = transcript.cursors.get(&key).cloned().unwrap_or_default();
    let (mut bytes, is_first) = (0, cursor.latest.is_none());
    let mut read_rows = || -> rusqlite::Result<()> {
        let mut query = database.prepare(&format!(
            "{FAMILY} SELECT message.id, family.id, parent, began, time_updated, data FROM {MESSAGES}
             WHERE time_updated >= ?2 ORDER BY time_created"
        ))?;
        // Subagents write side by side, and a row's time is taken before its turn to write comes.
        let since = cursor.latest.map_or(0, |latest| latest.as_millisecond() - 60_000);
        let mut rows = query.query((id, since))?;
        while let Some(row) = rows.next()? {
            let (session, parent): (String, Option<String>) = (row.get(1)?, row.get(2)?);
            let (began, data) = (time(row.get(3)?), row.get::<_, String>(5)?);
            cursor.latest = cursor.latest.max(time(row.get(4)?));
            bytes += data.len() as u64;
            let agent = parent.map(|parent| {
                let parent = Some(parent).filter(|parent| parent != id);
                transcript.subagents.insert(session.clone(), Subagent { started: began, parent });
                session
            });
            let (key, message) = (row.get(0)?, serde_json::from_str(&data).unwrap_or(Value::Null));
            let at = message["time"]["created"].as_i64().and_then(time);
            // A fork holds copies of its parent's messages, with their times.
            let Some(at) = at.filter(|&at| Some(at) >= began) else { continue };
            if let Some(call) = call(&message) {
                transcript.calls.insert(key, Call { at, agent, ..call });
            } else if message["role"] == "user" && agent.is_none() {
                transcript.note_turn(key, at);
            } else {
                transcript.has_output |= message["finish"].is_string();
            }
        }
        // Only an import needs these, and it always starts afresh.
        if is_first {
            note_commands(&database, id, transcript)?;
        }
        Ok(())
    };
    match read_rows() {
        Ok(()) if cursor.latest.is_some() => drop(transcript.cursors.insert(key, cursor)),
        Ok(()) => {}
        Err(error) => tracing::debug!(path = key, %error, "transcript not read"),
    }
    bytes
}

fn note_commands(database: &Connection, id: &str, into: &mut Transcript) -> rusqlite::Result<()> {
    let mut query = database.prepare(&format!(
        "{FAMILY} SELECT nullif(family.id, ?1), data FROM family
         CROSS JOIN part ON part.session_id = family.id WHERE instr(data, 'commit')"
    ))?;
    let mut rows = query.query([id])?;
    while let Some(row) = rows.next()? {
        let (agent, data): (Option<String>, String) = row.try_into()?;
        let state = &serde_json::from_str(&data).unwrap_or(Value::Null)["state"];
        if let Some(at) = state["time"]["start"].as_i64().and_then(time) {
            into.note_command(at, agent.as_deref(), text(&state["input"]["command"]));
        }
    }
    Ok(())
}

/// `None` for a prompt, and for an answer that is still under way.
fn call(message: &Value) -> Option<Call> {
    let call = Call {
        model: format!("{}/{}", text(&message["providerID"]), text(&message["modelID"])),
        tokens: super::tokens(&message["tokens"]),
        // It says zero for a model that it cannot price, and under a subscription.
        cost: message["cost"].as_f64().filter(|&cost| cost > 0.0).map(Into::into),
        ..Call::default()
    };
    (call.tokens.total() > 0).then_some(call)
}

fn time(milliseconds: i64) -> Option<Timestamp> {
    Timestamp::from_millisecond(milliseconds).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_conversation_has_its_subagents_answers_and_none_that_were_copied() {
        let folder = tempfile::tempdir().unwrap();
        let (file, mut transcript) = (folder.path().join("opencode.db"), Transcript::default());
        let main = file.join("main");
        assert_eq!((stamp(&main), read(&mut transcript, &main), file.exists()), (0, 0, false));

        let database = Connection::open(&file).unwrap();
        let tables = "CREATE TABLE session(id, parent_id, time_created);
            CREATE TABLE message(id PRIMARY KEY, session_id, time_created, time_updated, data);
            CREATE TABLE part(session_id, data);
            INSERT INTO session VALUES ('main', NULL, 10), ('sub', 'main', 20), ('deep', 'sub', 30), ('other', NULL, 10)";
        database.execute_batch(tables).unwrap();
        let answer = |session: &str, at: i64, output: i64| {
            let data = json!({"time": {"created": at}, "tokens": {"output": output}, "cost": 0.5});
            let row = (at.to_string(), session, at, at + output, data.to_string());
            database.execute("REPLACE INTO message VALUES (?, ?, ?, ?, ?)", row).unwrap();
        };
        let mut outputs = || {
            read(&mut transcript, &main);
            let call = |call: &Call| (call.agent.clone().unwrap_or_default(), call.tokens.output);
            Vec::from_iter(transcript.calls.values().map(call))
        };
        for (session, at, output) in
            [("main", 5, 1), ("other", 11, 2), ("deep", 31, 4), ("main", 40, 0)]
        {
            answer(session, at, output);
        }
        assert_eq!(outputs(), [("deep".into(), 4)]);

        let before = stamp(&main);
        answer("main", 40, 8);
        assert_ne!(stamp(&main), before);
        database.execute("DELETE FROM message WHERE session_id = 'deep'", ()).unwrap();
        assert_eq!(outputs(), [("deep".into(), 4), (String::new(), 8)]);
        assert_eq!(transcript.subagents["deep"].parent.as_deref(), Some("sub"));
    }
}
