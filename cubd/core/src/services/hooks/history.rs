//! Lists the events in the forensics files, whichever tool or version wrote them.

use std::cmp::Reverse;

use cub_proto::Result;
use cub_proto::time::to_wire;
use cub_proto::v1::{ListHookEventsRequest, ListHookEventsResponse, RecordedEvent};
use serde_json::{Map, Value};

use crate::base::files::read_text;
use crate::base::{Order, Project, clock};
use crate::services::backlog::read::rows;
use crate::services::ledger;
use crate::store::forensics;

pub fn list(project: &Project, request: &ListHookEventsRequest) -> Result<ListHookEventsResponse> {
    let limit = rows(request.limit);
    let (mut events, mut total) = (Vec::new(), 0);
    for path in forensics::all(project).into_iter().filter(|path| path.is_file()) {
        let Some(session) = path.file_stem().and_then(|name| name.to_str()) else { continue };
        let text = read_text(&path)?.unwrap_or_default();
        let matching = text.lines().rev().filter_map(|line| parse(line, session)).filter(|event| {
            event.session_id.starts_with(&request.session_id)
                && (request.event_type.is_empty()
                    || event.event_type.eq_ignore_ascii_case(&request.event_type))
        });
        events.extend(matching.inspect(|_| total += 1));
        if events.len() > limit.saturating_mul(2) {
            keep_newest(&mut events, limit);
        }
    }
    keep_newest(&mut events, limit);
    Ok(ListHookEventsResponse { events, total })
}

fn keep_newest(events: &mut Vec<RecordedEvent>, limit: usize) {
    events.order_by_key(|event| Reverse(event.at.map(|at| (at.seconds, at.nanos))));
    events.truncate(limit);
}

fn parse(line: &str, session_of_file: &str) -> Option<RecordedEvent> {
    let mut fields: Map<String, Value> = serde_json::from_str(line).ok()?;
    let mut take = |key| Some(fields.shift_remove(key)?.as_str()?.to_owned());
    let event_type = take("event_type").or_else(|| take("event"))?;
    let at = take("timestamp").and_then(|at| clock::parse(&at)).map(to_wire);
    let session_id = take("session_id").unwrap_or_else(|| session_of_file.to_owned());
    let summary = forensics::parse(line).map(|event| event.kind.summary()).unwrap_or_default();
    let details = Some(ledger::structure(fields));
    Some(RecordedEvent { at, session_id, event_type, summary, details })
}
