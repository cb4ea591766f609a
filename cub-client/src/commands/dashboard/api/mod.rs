//! The REST API. Each route calls the daemon's services and reshapes the answer for the page;
//! `page/lib/types.d.ts` declares the same shapes.

mod board;
mod card;
mod edit;
mod events;
mod graph;
mod history;
mod inbox;
mod live;
mod money;
mod once;
mod runs;
mod search;
mod spend;
mod task;
mod team;

use std::sync::Arc;

use axum::extract::rejection::{JsonRejection, PathRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use cub_proto::v1::FailureKind;
use cub_proto::{Failure, Result};
use serde_json::{Value, json};

use super::feed::Feed;
use crate::context::Context;

/// What every route works with.
pub struct Api {
    pub context: Context,
    pub feed: Feed,
    pub answered: once::Answered,
    /// The run whose agent started the server, which must not judge its own work.
    pub started_in_run: String,
}

type Shared = axum::extract::State<Arc<Api>>;
type Path<T> = Result<axum::extract::Path<T>, PathRejection>;
type Query<T> = Result<axum::extract::Query<T>, QueryRejection>;
type Body<T> = Result<Json<T>, JsonRejection>;
type Answer = Result<Json<Value>, Refusal>;

pub fn routes(api: Arc<Api>) -> Router {
    Router::new()
        .route("/overview", get(board::overview))
        .route("/suggestion", get(board::suggestion))
        .route("/board", get(board::columns))
        .route("/tasks", post(edit::create))
        .route("/tasks/{id}", get(task::show).post(edit::update))
        .route("/tasks/{id}/{action}", post(edit::act))
        .route("/graph", get(graph::show))
        .route("/spend", get(spend::show))
        .route("/spend/tasks", get(spend::tasks))
        .route("/forecast", get(spend::forecast))
        .route("/live", get(live::show))
        .route("/team", get(team::show).post(team::sync))
        .route("/runs/{id}/log", get(runs::log))
        .route("/runs/{id}/stop", post(runs::stop))
        .route("/search", get(search::find))
        .route("/changes", get(history::list))
        .route("/changes/{id}/undo", post(history::undo))
        .route("/inbox", get(inbox::list))
        .route("/inbox/{id}", get(inbox::show))
        .route("/inbox/{id}/{decision}", post(inbox::decide))
        .route("/events", get(events::stream))
        .fallback(async || Refusal::from(Failure::not_found("the API has no such path")))
        .method_not_allowed_fallback(async || {
            let failure = Failure::usage("this path takes another method");
            Refusal::new(StatusCode::METHOD_NOT_ALLOWED, failure)
        })
        .layer(middleware::from_fn_with_state(Arc::clone(&api), once::change))
        .with_state(api)
}

/// An error, as the API sends it.
pub struct Refusal {
    status: StatusCode,
    failure: Failure,
    /// The last lines of a check that failed.
    output: String,
}

impl Refusal {
    pub fn new(status: StatusCode, failure: Failure) -> Self {
        Self { status, failure, output: String::new() }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Failure { message, hints, .. } = self.failure;
        let refusal = json!({ "error": message, "hints": hints, "output": present(&self.output) });
        (self.status, Json(refusal)).into_response()
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        let status = match failure.kind {
            FailureKind::Usage => StatusCode::BAD_REQUEST,
            FailureKind::NotFound => StatusCode::NOT_FOUND,
            FailureKind::Conflict | FailureKind::Invalid | FailureKind::NeedsPrivate => {
                StatusCode::CONFLICT
            }
            FailureKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            FailureKind::Other | FailureKind::Unspecified => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, failure)
    }
}

impl From<PathRejection> for Refusal {
    fn from(rejection: PathRejection) -> Self {
        Self::new(rejection.status(), Failure::usage(rejection.body_text()))
    }
}

impl From<QueryRejection> for Refusal {
    fn from(rejection: QueryRejection) -> Self {
        Self::new(rejection.status(), Failure::usage(rejection.body_text()))
    }
}

impl From<JsonRejection> for Refusal {
    fn from(rejection: JsonRejection) -> Self {
        Self::new(rejection.status(), Failure::usage(rejection.body_text()))
    }
}

/// The wire's empty string is the API's null.
fn present(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}
