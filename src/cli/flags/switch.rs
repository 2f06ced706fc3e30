//! Boolean flags that are spelt as kubectl's are.

/// Makes a flag a boolean as Go has them: bare, or with `=true` or `=false`.
pub trait Switch {
    fn switch(self, default: bool) -> Self;
}

impl Switch for clap::Arg {
    fn switch(self, default: bool) -> Self {
        self.action(clap::ArgAction::Set)
            .num_args(0..=1)
            .require_equals(true)
            .value_name("BOOL")
            .default_value(if default { "true" } else { "false" })
            .default_missing_value("true")
            .value_parser(clap::builder::BoolishValueParser::new())
            .hide_default_value(!default)
            .hide_possible_values(true)
    }
}

/// Every switch takes `=true` and `=false`, which is noise when said of each. The columns stay
/// aligned.
pub fn without_bool_values(help: &str) -> String {
    const VALUE: &str = "[=<BOOL>]";
    help.replace(&format!("{VALUE}  "), &" ".repeat(VALUE.len() + 2))
        .replace(VALUE, "")
}
