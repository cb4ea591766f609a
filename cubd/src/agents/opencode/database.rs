//! OpenCode's SQLite database, which holds every conversation. One is named by the database's path
//! and then its id. Each answer has its tokens and cost, and a subagent is a session with a parent.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags};
use serde_json::Value;

use crate::agents::reading::text;
use crate::agents::transcript::{Database, Format};
use crate::model::cost::transcript::{Call, Subagent, Transcript};

pub const FORMAT: Format = Format {
    read_line: |_, _, _, _| (),
    side_files: |_| Vec::new(),
    finish: |_, _| (),
    read_document: None,
    find: |_| Vec::new(),
    database: Some(Database { stamp, read }),
};

const BUSY_LIMIT: Duration = Duration::from_secs(1);
/// A session, and its subagents at any depth.
const FAMILY: &str = "WITH RECURSIVE family(id, parent, began) AS (
    SELECT id, NULL, time_created FROM session WHERE id = ?1
    UNION SELECT session.id, parent_id, time_created FROM session JOIN family ON parent_id = family.id)";
const MESSAGES: &str = "family CROSS JOIN message ON message.session_id = family.id";

fn open(conversation: &Path) -> Option<(Connection, &str)> {
    // The path comes from a hook's payload, and opening a pipe would wait for ever.
    let file = conversation.parent().filter(|file| file.is_file())?;
    let database = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY).ok()?;
    database.busy_timeout(BUSY_LIMIT).ok()?;
    Some((database, conversation.file_name()?.to_str()?))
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
    let mut bytes = 0;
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
            // A fork holds copies of its parent's answers, with their times.
            if let Some(call) = call(&data).filter(|call| Some(call.at) >= began) {
                transcript.calls.insert(row.get(0)?, Call { agent, ..call });
            }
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

/// `None` for a prompt, and for an answer that is still under way.
fn call(message: &str) -> Option<Call> {
    let message: Value = serde_json::from_str(message).ok()?;
    let call = Call {
        at: time(message["time"]["created"].as_i64()?)?,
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
