//! The calls that need only the project, as functions of encoded messages.

mod answers;
pub mod call;
mod progress;

pub fn calls() -> impl Iterator<Item = call::Call> {
    answers::calls().into_iter().chain(progress::calls())
}
