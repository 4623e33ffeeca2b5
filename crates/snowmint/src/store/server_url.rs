//! Takes a server's URL apart, and refuses any in which a password may have slipped out of place.
//!
//! What passes has hosts and a path that are safe to show, and that drivers may quote in errors.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use snowmint_core::{Result, refuse};

const ESCAPES: &str = "in a user name or password, write @ as %40, / as %2F, ? as %3F, # as %23, \
                       & as %26 and % as %25";

/// The parts of `SCHEME://USER:PASSWORD@HOSTS/PATH?PARAMETERS`, still percent-encoded.
// No `Debug`: it holds the password.
pub struct ServerUrl<'a> {
    scheme: &'static str,
    login: Option<&'a str>,
    /// `HOST:PORT`, or several with commas between them.
    pub hosts: &'a str,
    /// Without the slashes around it.
    pub path: &'a str,
    query: &'a str,
}

impl<'a> ServerUrl<'a> {
    /// Reads `rest`, which is what follows the scheme's colon. Only `parameters` may be given:
    /// a misspelt `sslmode` that was ignored would turn TLS off unnoticed.
    pub fn parse(scheme: &'static str, rest: &'a str, parameters: &[&str]) -> Result<Self> {
        let Some(rest) = rest.strip_prefix("//") else {
            refuse!(InvalidInput, "the store's URL must start with {scheme}://");
        };
        let (authority, tail) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        if tail.contains('@') || rest.contains('#') {
            refuse!(InvalidInput, "the store's URL has a `#`, or an `@` after its host; {ESCAPES}");
        }
        let (login, hosts) = match authority.rsplit_once('@') {
            Some((login, hosts)) => (Some(login), hosts),
            None => (None, authority),
        };
        let (path, query) = tail.split_once('?').unwrap_or((tail, ""));
        let user = login.and_then(|login| login.split(':').next()).unwrap_or_default();
        if [user, hosts, path].iter().any(|part| part.contains('=')) || path.contains(':') {
            refuse!(
                InvalidInput,
                "the store's URL has a `=` or `:` out of place; its form is \
                 {scheme}://USER:PASSWORD@HOST:PORT/NAME?KEY=VALUE&KEY=VALUE"
            );
        }
        if !hosts.split(',').all(has_valid_port) {
            refuse!(
                InvalidInput,
                "the store's URL has a port that is not a number from 1 to 65535; \
                 write USER:PASSWORD@HOST:PORT"
            );
        }
        check_parameters(query, parameters)?;
        Ok(Self { scheme, login, hosts, path: path.trim_matches('/'), query })
    }

    /// `USER:PASSWORD`, or as much of it as was given, decoded.
    pub fn login(&self) -> Option<String> {
        self.login.map(decode)
    }

    /// The path, decoded.
    pub fn decoded_path(&self) -> String {
        decode(self.path)
    }

    /// The value of a parameter, decoded, if it was given. As in the drivers, the last one counts.
    pub fn parameter(&self, key: &str) -> Option<String> {
        self.query
            .rsplit('&')
            .find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
            .map(decode)
    }

    /// Where the store is, without the login and the parameters.
    pub fn address(&self) -> String {
        format!("{}://{}/{}", self.scheme, self.hosts, self.path)
    }

    /// The URL of one of the hosts, password and all, for a driver.
    pub fn with_secrets(&self, host: &str) -> String {
        let Self { scheme, path, query, .. } = self;
        let login = self.login.map(|login| format!("{login}@")).unwrap_or_default();
        format!("{scheme}://{login}{host}/{path}?{query}")
    }

    /// [`with_secrets`](Self::with_secrets) for a host that is empty, or only `:PORT`. Drivers take
    /// neither a login nor a port without a host, so these become parameters.
    pub fn with_secrets_as_parameters(&self, host: &str) -> String {
        let Self { scheme, path, query, .. } = self;
        let login = self.login.unwrap_or_default();
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let parts =
            [("user", user), ("password", password), ("port", host.trim_start_matches(':'))];
        let mut url = format!("{scheme}:///{path}?");
        for (key, value) in parts.into_iter().filter(|(_, value)| !value.is_empty()) {
            url += &format!("{key}={}&", utf8_percent_encode(&decode(value), NON_ALPHANUMERIC));
        }
        url + query
    }
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn has_valid_port(host: &str) -> bool {
    let after_ipv6 = host.rsplit_once(']').map_or(host, |(_, after)| after);
    after_ipv6.split_once(':').is_none_or(|(_, port)| port.parse::<u16>().is_ok_and(|n| n > 0))
}

fn check_parameters(query: &str, known: &[&str]) -> Result<()> {
    let mut follows_password = false;
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        if !known.contains(&key) {
            let is_plain = key.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c));
            let which = if is_plain && !value.is_empty() && !follows_password {
                format!("the unknown parameter `{key}`")
            } else {
                "an unknown parameter".to_owned()
            };
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            refuse!(InvalidInput, "the store's URL has {which}; this store takes {known}");
        }
        if value.contains('=') && !matches!(key, "password" | "options") {
            refuse!(
                InvalidInput,
                "the store's URL has a `=` in the value of `{key}`; put `&` between parameters"
            );
        }
        follows_password |= key == "password";
    }
    Ok(())
}
