//! What cub must not do under default settings: write outside the project, or leak a secret.

mod allowed;
mod links;
mod secrets;
