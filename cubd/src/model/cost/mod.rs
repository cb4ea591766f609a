//! What model calls cost: their prices, squared with the total that a harness states.

mod charges;
mod money;
mod prices;
mod spend;
pub mod transcript;

pub use charges::{Charge, Lifetime, charges};
pub use money::Usd;
pub use prices::{Price, Prices};
pub use spend::{ModelSpend, Spend, Tokens};
