//! Serves the doctor capability.

use tonic::service::RoutesBuilder;

use super::Backend;

pub fn add_to(_routes: &mut RoutesBuilder, _backend: &Backend) {}
