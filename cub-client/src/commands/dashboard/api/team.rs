//! What a team's machines hold.

use axum::Json;
use cub_proto::methods::{GET_TEAM, SYNC_TEAM};
use cub_proto::v1::TeamRequest;
use serde_json::json;

use super::{Answer, Shared};
use crate::commands::team::status_json;

pub async fn show(api: Shared) -> Answer {
    let request = TeamRequest { caller: api.context.caller() };
    Ok(Json(status_json(&api.context.read(GET_TEAM, request).await?)))
}

pub async fn sync(api: Shared) -> Answer {
    let request = TeamRequest { caller: api.context.caller() };
    let team = api.context.private().await?.call(SYNC_TEAM, request).await?;
    let message = format!("Asked {} who holds what.", team.remote);
    Ok(Json(json!({ "message": message, "warnings": team.warnings })))
}
