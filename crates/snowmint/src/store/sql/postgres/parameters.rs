//! libpq's parameters and variables. Each that bears on security, or on which database is opened,
//! takes effect or is refused. sqlx alone would pass over most of them, and over any typo.

use std::{env, net::IpAddr, path::PathBuf};

use snowmint_core::{Result, refuse};
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use super::settings::Settings;
use crate::store::{
    ServerUrl,
    sql::hosts::{Hosts, driver_options},
};

/// Each parameter that takes effect, and the variable that stands in for it.
const SUPPORTED: [(&str, &str); 13] = [
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("application_name", "PGAPPNAME"),
    ("options", "PGOPTIONS"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
];

/// A parameter, its variable, the values that ask for nothing more, and what Snowmint lacks.
const UNSUPPORTED: [(&str, &str, &[&str], &str); 13] = [
    (
        "service",
        "PGSERVICE",
        &[],
        "reads no service file, and might open another database than psql",
    ),
    ("channel_binding", "PGCHANNELBINDING", &["prefer", "disable"], "has no channel binding"),
    ("gssencmode", "PGGSSENCMODE", &["prefer", "disable"], "has no GSSAPI"),
    ("require_auth", "PGREQUIREAUTH", &[], "cannot insist on a method of logging in"),
    ("requirepeer", "PGREQUIREPEER", &[], "cannot check who owns a socket"),
    ("sslcrl", "PGSSLCRL", &[], NO_REVOCATION),
    ("sslcrldir", "PGSSLCRLDIR", &[], NO_REVOCATION),
    (
        "sslcertmode",
        "PGSSLCERTMODE",
        &["allow"],
        "sends a client certificate if it is asked for one",
    ),
    ("sslsni", "PGSSLSNI", &["1"], "always sends the host's name"),
    ("sslnegotiation", "PGSSLNEGOTIATION", &["postgres"], "cannot start with TLS directly"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", &["TLSv1.2", "TLSv1.1", "TLSv1"], BOTH),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION", &["TLSv1.3"], BOTH),
    ("min_protocol_version", "PGMINPROTOCOLVERSION", &["3.0"], "speaks only protocol 3.0"),
];
const NO_REVOCATION: &str = "checks no revocation lists";
const BOTH: &str = "always offers both TLS 1.2 and 1.3";
const DEFAULT_PORT: u16 = 5432;

/// What a URL and the environment together ask for.
pub(super) struct Parameters {
    pub hosts: Hosts<PgConnectOptions>,
    /// The certificate is checked, but a server that has no TLS will do too.
    pub is_tls_optional: bool,
    pub settings: Settings,
    pub address: String,
}

impl Parameters {
    pub fn parse(rest: &str) -> Result<Self> {
        let known = [SUPPORTED.map(|it| it.0), UNSUPPORTED.map(|it| it.0)].concat();
        let url = ServerUrl::parse("postgres", rest, &known)?;
        check_variables(&url)?;
        let (tls, host_address) = (Tls::of(&url)?, host_address(&url)?);
        let hosts = Hosts::parse(&url, value(&url, "target_session_attrs").as_deref(), |host| {
            let options: PgConnectOptions = driver_options(&if has_name(host) {
                url.with_secrets(host)
            } else {
                url.with_secrets_as_parameters(host)
            })?;
            let name = options.get_application_name().unwrap_or("snowmint").to_owned();
            // PgBouncer refuses a start-up parameter that it does not know.
            Ok(tls.apply(options).application_name(&name).extra_float_digits(None))
        })?;

        let (mut places, mut database, mut settings) = (Vec::new(), "", Settings::default());
        for options in hosts.options() {
            if host_address.is_some() && (has_socket(options) || url.hosts.contains(',')) {
                refuse!(
                    InvalidInput,
                    "PGHOSTADDR or `hostaddr` is given, with a socket or several hosts; remove it, \
                     or name one host in the store's URL"
                );
            }
            if has_socket(options) && url.parameter("host").is_some_and(|it| !it.starts_with('/')) {
                refuse!(InvalidInput, "the store's URL names both a socket and a host; remove one");
            }
            let socket = options.get_socket().and_then(|path| path.to_str());
            let host = host_address.as_deref().or(socket).unwrap_or(options.get_host());
            places.push(format!("{host}:{}", options.get_port()));
            database = options.get_database().unwrap_or(options.get_username());
            settings = Settings::of(options.get_options().unwrap_or_default());
        }
        // sqlx adds the URL's to the variable's, where libpq puts them in their place.
        let own = url.parameter("options").map(|own| Settings::of(&own.replace('+', " ")));
        settings.is_inherited = own.is_none() && settings.place() != [None; 2];
        if variable("PGOPTIONS").is_some() && own.is_some_and(|own| own.place() != settings.place())
        {
            refuse!(
                InvalidInput,
                "PGOPTIONS sets `search_path` or `role`, which psql would drop for the `options` of \
                 the store's URL; put the ones that lead to the store into the URL"
            );
        }
        let address = format!("postgres://{}/{database}", places.join(","));
        refuse_unsupported(&url, &address)?;
        Ok(Self { hosts, is_tls_optional: tls.is_optional, settings, address })
    }
}

pub(super) fn has_socket(options: &PgConnectOptions) -> bool {
    options.get_socket().is_some() || options.get_host().starts_with('/')
}

struct Tls {
    mode: PgSslMode,
    is_optional: bool,
    authority: Authority,
}

enum Authority {
    /// sqlx has it from the URL or the variable.
    Named,
    /// The file that libpq looks for.
    Default(PathBuf),
    System,
}

impl Tls {
    fn of(url: &ServerUrl) -> Result<Self> {
        let is_required = variable("PGREQUIRESSL").is_some_and(|it| it.starts_with('1'));
        let mode = url.parameter("sslmode").or_else(|| variable("PGSSLMODE"));
        let Ok(mode) = mode.map(|mode| mode.parse()).transpose() else {
            refuse!(
                InvalidInput,
                "{} is no TLS mode; give disable, allow, prefer, require, verify-ca or verify-full",
                origin(url, "sslmode", "PGSSLMODE")
            );
        };
        let mode = mode.or(is_required.then_some(PgSslMode::Require));
        let authority = match value(url, "sslrootcert").as_deref() {
            Some("system") if matches!(mode, None | Some(PgSslMode::VerifyFull)) => {
                let mode = PgSslMode::VerifyFull;
                return Ok(Self { mode, is_optional: false, authority: Authority::System });
            }
            Some("system") => refuse!(
                InvalidInput,
                "{} is `system`, whose authorities vouch only for a host's name; write \
                 `sslmode=verify-full`",
                origin(url, "sslrootcert", "PGSSLROOTCERT")
            ),
            Some(_) => Authority::Named,
            None => default_file("root.crt").map_or(Authority::System, Authority::Default),
        };
        // As in libpq, an authority makes every mode check the issuer.
        let (mode, is_optional) = match (mode.unwrap_or_default(), &authority) {
            (PgSslMode::VerifyCa, Authority::System) => refuse!(
                InvalidInput,
                "`verify-ca` names no authority, so any public site's certificate would pass; give \
                 `sslrootcert`, or write `sslmode=verify-full`"
            ),
            (mode, Authority::System) => (mode, false),
            (PgSslMode::Prefer, _) => (PgSslMode::VerifyCa, true),
            (PgSslMode::Require, _) => (PgSslMode::VerifyCa, false),
            (mode, _) => (mode, false),
        };
        if matches!(mode, PgSslMode::VerifyCa | PgSslMode::VerifyFull)
            && url.parameter("sslcrl").is_none()
            && let Some(list) = default_file("root.crl")
        {
            refuse!(
                InvalidInput,
                "psql would check {}, but Snowmint {NO_REVOCATION}; to connect without that, add \
                 `sslcrl=` to the store's URL",
                list.display()
            );
        }
        Ok(Self { mode, is_optional, authority })
    }

    fn apply(&self, options: PgConnectOptions) -> PgConnectOptions {
        // PostgreSQL has no TLS on a socket, and libpq asks for none there.
        let mode = if has_socket(&options) { PgSslMode::Disable } else { self.mode };
        let options = options.ssl_mode(mode);
        match &self.authority {
            Authority::Named => options,
            Authority::Default(file) => options.ssl_root_cert(file),
            Authority::System => options.ssl_root_cert_from_pem(Vec::new()),
        }
    }
}

fn refuse_unsupported(url: &ServerUrl, address: &str) -> Result<()> {
    for (key, name, harmless, lack) in UNSUPPORTED {
        let given = url.parameter(key).or_else(|| variable(name)).unwrap_or_default();
        if !given.is_empty() && !harmless.iter().any(|it| it.eq_ignore_ascii_case(&given)) {
            refuse!(
                InvalidInput,
                "{} is set, but Snowmint {lack}; if {address} is the store and may be reached \
                 without it, remove it, or write `{key}={}` in the URL",
                origin(url, key, name),
                harmless.first().unwrap_or(&"")
            );
        }
    }
    Ok(())
}

/// Refuses the variables that sqlx would replace with a default, or read otherwise than libpq.
fn check_variables(url: &ServerUrl) -> Result<()> {
    for (_, name) in SUPPORTED {
        if matches!(env::var(name), Err(env::VarError::NotUnicode(_))) {
            refuse!(InvalidInput, "{name} is not UTF-8; correct it, or unset it");
        }
    }
    let is_list = |hosts: String| hosts.contains(',');
    if !has_name(url.hosts)
        && url.parameter("host").is_none()
        && variable("PGHOST").is_some_and(is_list)
    {
        refuse!(InvalidInput, "PGHOST lists several hosts; list them in the store's URL instead");
    }
    let has_port = |host: &str| host.rsplit(']').next().is_some_and(|end| end.contains(':'));
    if url.parameter("port").is_none()
        && !url.hosts.split(',').all(has_port)
        && let Some(port) = variable("PGPORT")
    {
        match port.parse::<u16>() {
            Ok(DEFAULT_PORT) => {}
            Ok(1..) if !url.hosts.contains(',') => {}
            _ => refuse!(
                InvalidInput,
                "PGPORT is not one port for one host; give each host its port in the store's URL"
            ),
        }
    }
    Ok(())
}

/// The address that is connected to in the place of the host's, as a URL would have it.
fn host_address(url: &ServerUrl) -> Result<Option<String>> {
    match value(url, "hostaddr").map(|text| text.parse()) {
        None => Ok(None),
        Some(Ok(IpAddr::V4(address))) => Ok(Some(address.to_string())),
        Some(Ok(IpAddr::V6(address))) => Ok(Some(format!("[{address}]"))),
        Some(Err(_)) => refuse!(
            InvalidInput,
            "{} is not one IP address; correct it, or remove it",
            origin(url, "hostaddr", "PGHOSTADDR")
        ),
    }
}

fn has_name(host: &str) -> bool {
    !host.is_empty() && !host.starts_with(':')
}

/// A parameter of [`SUPPORTED`], or else its variable.
fn value(url: &ServerUrl, key: &str) -> Option<String> {
    let inherited = || variable(SUPPORTED.iter().find(|it| it.0 == key)?.1);
    url.parameter(key).or_else(inherited).filter(|value| !value.is_empty())
}

fn variable(name: &str) -> Option<String> {
    Some(env::var_os(name)?.to_string_lossy().into_owned()).filter(|value| !value.is_empty())
}

/// Where a value came from, for messages.
fn origin(url: &ServerUrl, key: &str, variable: &str) -> String {
    match url.parameter(key) {
        Some(_) => format!("`{key}` in the store's URL"),
        None => variable.to_owned(),
    }
}

/// The file of this name in libpq's folder, if there is one.
fn default_file(name: &str) -> Option<PathBuf> {
    let folder = if cfg!(windows) {
        PathBuf::from(env::var_os("APPDATA")?).join("postgresql")
    } else {
        env::home_dir()?.join(".postgresql")
    };
    Some(folder.join(name)).filter(|file| file.exists())
}
