//! What model calls cost: their prices, squared with the total that a harness states.

mod charges;
mod money;
mod prices;
mod spend;
mod table;
pub mod transcript;

pub use charges::{Charge, Lifetime, charges};
pub use money::Usd;
pub use prices::{Price, Prices};
pub use spend::{ModelSpend, Spend, Tokens};
pub use table::date as table_date;
