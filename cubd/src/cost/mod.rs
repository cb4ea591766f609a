//! What model calls cost: reading them from transcripts, pricing them, and squaring the result
//! with the total that a harness states.

mod money;
mod prices;
mod settle;
mod spend;
pub mod transcript;

pub use money::Usd;
pub use prices::{Price, Prices};
pub use settle::{Charge, Lifetime, settle};
pub use spend::{ModelSpend, Spend, Tokens};
