//! `cub dashboard`: its server over plain HTTP, and its page in a real browser.

mod access;
mod api;
mod in_browser;
mod launch;
mod server;
