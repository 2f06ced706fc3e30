//! `export`.

use crate::driver::facts::fetch::facts_with;
use crate::driver::handle::Driver;
use crate::driver::targets::inspect::Found;
use crate::driver::targets::scope::Scope;
use crate::model::{ExportItem, Facts, Failure, Skipped, Target, codes};
use crate::planning::export::{ExportOptions, export};
use crate::planning::resource::ResourceWithHistory;

impl Driver<'_> {
    pub async fn export(
        &self,
        scope: &Scope,
        options: &ExportOptions,
    ) -> Result<Found<ExportItem>, Failure> {
        let mut found = Found {
            items: Vec::new(),
            skipped: Vec::new(),
        };
        let targets = if scope.name.is_some() {
            vec![self.find_even_deleted(scope).await?]
        } else {
            let listed = self.targets(scope).await?;
            found.skipped = listed.skipped;
            let live = listed.items.into_iter();
            live.map(|live| (Target::of(&live), Some(live))).collect()
        };
        for (target, live) in targets {
            let decide =
                |facts: &Facts| export(&ResourceWithHistory::load(&target, facts)?, options, facts);
            let item = self
                .decide(facts_with(&target, live.as_ref()), decide)
                .await?;
            let unsupported = item
                .findings
                .iter()
                .find(|it| it.code == codes::UNSUPPORTED);
            match unsupported {
                Some(why) if scope.is_selection() => {
                    found.skipped.push(Skipped::of(&target, &why.message));
                }
                _ => found.items.push(item),
            }
        }
        Ok(found)
    }
}
