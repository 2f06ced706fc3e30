//! `status`.

use crate::driver::handle::Driver;
use crate::driver::targets::inspect::{Found, sort_key};
use crate::driver::targets::scope::Scope;
use crate::model::{Facts, Failure, Object, StatusItem, Target};
use crate::planning::status::status;
use crate::systems::System;

impl Driver<'_> {
    pub async fn status(&self, scope: &Scope) -> Result<Found<StatusItem>, Failure> {
        let mut found = self.inspect_each(scope, status_item).await?;
        worst_first(&mut found.items);
        Ok(found)
    }
}

pub(super) fn status_item(system: &dyn System, object: &Object, facts: &Facts) -> StatusItem {
    StatusItem {
        target: Target::of(object),
        status: status(system, object, None, facts),
    }
}

pub(super) fn worst_first(items: &mut [StatusItem]) {
    items.sort_by_cached_key(|item| (item.status.phase, sort_key(&item.target)));
}
