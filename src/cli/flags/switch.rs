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
