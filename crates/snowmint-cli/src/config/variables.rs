use std::env;

use super::{Value, Values, keys};
use crate::output;

/// The `SNOWMINT_` variables. An unknown one only warns, since others may share the prefix.
pub(super) fn read() -> Values {
    let mut values = Values::new();
    for (name, text) in env::vars_os() {
        let (name, text) = (name.to_string_lossy(), text.to_string_lossy());
        if !name.starts_with("SNOWMINT_") {
            continue;
        }
        if let Some(key) = keys::all().find(|key| key.variable() == name) {
            values.insert(key.name, Value { text: text.into(), origin: name.into() });
        } else if !is_from_kubernetes(&name, &text) {
            let advice = keys::suggest(&name, keys::all().map(|key| key.variable()));
            output::note(format_args!("warning: {name} is not a setting and is ignored; {advice}"));
        }
    }
    values
}

/// Kubernetes describes each service to every pod, in variables that start with its name.
fn is_from_kubernetes(name: &str, text: &str) -> bool {
    let describes_a_port = |(_, rest): (&str, &str)| rest.starts_with(|c: char| c.is_ascii_digit());
    name.ends_with("_SERVICE_HOST")
        || name.contains("_SERVICE_PORT")
        || (name.ends_with("_PORT") && text.contains("://"))
        || name.split_once("_PORT_").is_some_and(describes_a_port)
}
