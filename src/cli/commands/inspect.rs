//! The `inspect` command.

use crate::cli::Exit;
use crate::cli::context::{Answer, Context};
use crate::cli::flags::storage::StorageFlags;
use crate::model::{Fact, Failure, FailureReason, InspectionItem};
use crate::output::{Document, Format, views};
use crate::systems::SYSTEMS;

/// Show what a Flink savepoint or checkpoint holds
///
/// It reads only the _metadata file, and needs no cluster and no JVM. Flink stores the names of
/// operators from version 2.0 on.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl streamops inspect ./savepoint-1a2b3c-4d5e6f708192
  kubectl streamops inspect s3://state/orders/savepoints/savepoint-1a2b3c-4d5e6f708192 -o json")]
pub struct Args {
    /// Its directory or its _metadata file, on this machine or in storage
    #[arg(value_hint = clap::ValueHint::AnyPath, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    path: String,

    #[command(flatten)]
    storage: StorageFlags,
}

pub async fn run(args: Args, context: &Context) -> Answer<InspectionItem> {
    if context.ui.format == Format::Name || context.ui.format.is_for_git() {
        return Err(Failure::usage(
            "inspect takes -o wide, json, yaml or jsonpath",
        ));
    }
    let path = &args.path;
    let unreadable = |reason, why: &str| Failure::new(reason, format!("cannot read {path}: {why}"));
    let bytes = match args.storage.open().typed_file(path, "_metadata").await {
        Fact::Present(bytes) => bytes,
        Fact::Forbidden => return Err(unreadable(FailureReason::Forbidden, "permission denied")),
        Fact::Unknown(why) => return Err(unreadable(FailureReason::Input, &why)),
        Fact::Absent | Fact::Pending => {
            return Err(unreadable(
                FailureReason::NotFound,
                "there is no _metadata file there",
            ));
        }
    };
    let inspected = SYSTEMS
        .iter()
        .find_map(|system| system.inspect(path, &bytes));
    let item = inspected
        .unwrap_or(Err("no system knows its format".to_owned()))
        .map_err(|why| unreadable(FailureReason::Input, &why))?;
    context.ui.show(&mut Document::new(vec![item]), |items| {
        let detail = |item| views::inspection_detail(&context.ui, item);
        items.iter().flat_map(detail).collect()
    });
    Ok(Exit::Done.into())
}
