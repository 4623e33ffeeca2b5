//! The properties of PostgreSQL's JDBC driver.

use std::env;

use super::{Options, Properties};

/// Each property and libpq's name for it. The store refuses the values that it cannot follow.
const AS_IN_LIBPQ: &[(&str, &str)] = &[
    ("sslrootcert", "sslrootcert"),
    ("sslcert", "sslcert"),
    ("sslkey", "sslkey"),
    ("channelBinding", "channel_binding"),
    ("gssEncMode", "gssencmode"),
    ("requireAuth", "require_auth"),
    ("sslNegotiation", "sslnegotiation"),
];
const OTHER_WAYS_IN: &[&str] =
    &["socketFactory", "service", "PGHOST", "PGPORT", "PGDBNAME", "host", "port", "dbname"];

pub fn options(properties: &Properties, hosts: &str) -> Result<Options, String> {
    properties.refuse(OTHER_WAYS_IN, "remove it, and write the server's own HOST:PORT/DATABASE")?;
    properties.refuse(
        &["sslpassword", "sslpasswordcallback"],
        "remove it, and give a PEM key with no passphrase as `sslkey`",
    )?;
    properties.refuse(&["sslhostnameverifier"], "remove it, and write `sslmode=verify-full`")?;
    if properties.get("options")?.is_some_and(|options| moves_tables(&options)) {
        properties
            .refuse(&["options"], "remove it, and name the table's schema as `currentSchema`")?;
    }
    refuse_variables(hosts)?;

    let by_switch = (properties.switch("ssl")? == Some(true)).then(|| "verify-full".to_owned());
    let mut mode = properties.get("sslmode")?.or(by_switch);
    let mut options = properties.carry_over(AS_IN_LIBPQ)?;
    match properties.get("sslfactory")?.as_deref().and_then(|class| class.rsplit('.').next()) {
        None | Some("LibPQFactory" | "NonValidatingFactory") => {}
        Some(_) if mode.as_deref() == Some("disable") => {}
        // It checks the certificate in every mode.
        Some("DefaultJavaSSLFactory") => {
            mode = Some("verify-full".to_owned());
            options.insert(0, ("sslrootcert", "system".to_owned()));
        }
        Some(_) => properties.refuse(&["sslfactory"], "remove it, and give `sslrootcert`")?,
    }
    options.splice(..0, mode.map(|mode| ("sslmode", mode)));
    if let Some(schema) = properties.get("currentSchema")? {
        // Java reads `+` as a space, at which the server would split the option.
        let schema = schema.replace('\\', r"\\").replace(['+', ' '], r"\ ");
        options.push(("options", format!("-c search_path={schema}")));
    }
    Ok(options)
}

/// Java reads none of libpq's variables, so these would lead Snowmint to other tables than Java.
fn refuse_variables(hosts: &str) -> Result<(), String> {
    let has_port =
        hosts.split(',').all(|host| host.rsplit(']').next().is_some_and(|end| end.contains(':')));
    let value = |name| env::var(name).unwrap_or_default();
    let detours = [
        ("PGHOSTADDR", !value("PGHOSTADDR").is_empty()),
        ("PGPORT", !has_port && !matches!(&*value("PGPORT"), "" | "5432")),
        ("PGOPTIONS", moves_tables(&value("PGOPTIONS"))),
    ];
    match detours.iter().find(|(_, is_taken)| *is_taken) {
        Some((name, _)) => Err(format!(
            "would lead elsewhere with {name}, which Java ignores; unset it, and see that the URL \
             names the table that IDs have come from"
        )),
        None => Ok(()),
    }
}

fn moves_tables(options: &str) -> bool {
    let options = options.to_ascii_lowercase().replace('-', "_");
    options.contains("search_path=") || options.contains("role=")
}
