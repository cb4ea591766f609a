//! Makes a change once, however often its request is sent, and to its end, whoever hangs up.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::body::{Bytes, to_bytes};
use axum::extract::Request;
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokio::sync::Mutex;

use super::Shared;

const KEY: &str = "idempotency-key";
const REPLAYED: &str = "idempotent-replayed";
const KEYS_KEPT: usize = 256;

/// Locked while its change is being made. A refusal leaves it empty, so that a retry is a new try.
type Slot = Arc<Mutex<Option<Bytes>>>;

/// The answers to the latest requests that had a key.
#[derive(Default)]
pub struct Answered(Mutex<VecDeque<(String, Slot)>>);

impl Answered {
    async fn slot(&self, key: String) -> Slot {
        let mut slots = self.0.lock().await;
        let known = slots.iter().find(|(known, _)| *known == key).map(|(_, slot)| slot.clone());
        known.unwrap_or_else(|| {
            let slot = Slot::default();
            slots.truncate(KEYS_KEPT - 1);
            slots.push_front((key, slot.clone()));
            slot
        })
    }
}

pub async fn change(api: Shared, request: Request, next: Next) -> Response {
    if request.method() != Method::POST {
        return next.run(request).await;
    }
    let slot = match request.headers().get(KEY) {
        Some(key) => api.answered.slot(format!("{key:?} {}", request.uri())).await,
        None => Slot::default(),
    };
    let json = [(header::CONTENT_TYPE, "application/json")];
    let answer = tokio::spawn(async move {
        let mut saved = slot.lock().await;
        if let Some(body) = &*saved {
            return (json, [(REPLAYED, "true")], body.clone()).into_response();
        }
        let response = next.run(request).await;
        if !response.status().is_success() {
            return response;
        }
        let body = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
        (json, saved.insert(body).clone()).into_response()
    });
    answer.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}
