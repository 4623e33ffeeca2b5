//! From a JDBC URL to one of Snowmint's. No error repeats any of it, since it may hold a password.

mod mysql;
mod postgres;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// The parameters of one of Snowmint's URLs.
type Options = Vec<(&'static str, String)>;

/// Which of a list of hosts to use.
#[derive(Clone, Copy)]
pub enum Hosts {
    /// Where Leaf writes.
    First,
    /// Whichever takes writes.
    All,
}

/// `text` as a part of a URL.
pub fn encoded(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// The database's URL. Each of the driver's properties that bears on security, or on which table is
/// meant, carries over or is refused.
pub fn to_url(
    jdbc: &str,
    user: Option<&str>,
    password: Option<&str>,
    used: Hosts,
) -> Result<String, String> {
    let parts = jdbc.trim().strip_prefix("jdbc:").and_then(|rest| rest.split_once("//"));
    let Some((driver, rest)) = parts else {
        return Err("is no JDBC URL; write jdbc:mysql://HOST:PORT/DATABASE".to_owned());
    };
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    let Some((hosts, database)) = place.split_once('/').filter(|(_, name)| !name.is_empty()) else {
        return Err("names no database; write jdbc:mysql://HOST:PORT/DATABASE".to_owned());
    };
    let hosts = match used {
        Hosts::First => hosts.split(',').next().unwrap_or_default(),
        Hosts::All => hosts,
    };
    let hosts = if hosts.is_empty() { "localhost" } else { hosts };
    let properties = Properties { query, ignores_case: driver.contains("mariadb:") };
    let (scheme, options) = if driver.contains("mysql:") || driver.contains("mariadb:") {
        ("mysql", mysql::options(&properties, driver.contains("mariadb:"))?)
    } else if driver.contains("postgresql:") {
        ("postgres", postgres::options(&properties, hosts)?)
    } else {
        return Err("is for a database other than MySQL, MariaDB and PostgreSQL".to_owned());
    };
    let inline = |key| properties.spelt(key).map(|(_, value)| value);
    let user = user.map(str::to_owned).or_else(|| inline("user")).unwrap_or_default();
    let password = password.map(str::to_owned).or_else(|| inline("password"));
    let login = match password {
        Some(password) => format!("{}:{}@", encoded(&user), encoded(&password)),
        None if user.is_empty() => String::new(),
        None => format!("{}@", encoded(&user)),
    };
    let options: Vec<_> =
        options.iter().map(|(key, it)| format!("{key}={}", encoded(it))).collect();
    Ok(format!("{scheme}://{login}{hosts}/{database}?{}", options.join("&")))
}

/// What follows a JDBC URL's `?`.
struct Properties<'a> {
    query: &'a str,
    ignores_case: bool,
}

impl Properties<'_> {
    /// The last property that is `key` in any case: its spelling and its value.
    fn spelt(&self, key: &str) -> Option<(&str, String)> {
        let mut pairs =
            self.query.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        let (spelling, value) = pairs.rfind(|(it, _)| it.trim().eq_ignore_ascii_case(key))?;
        Some((spelling.trim(), percent_decode_str(value).decode_utf8_lossy().into_owned()))
    }

    fn get(&self, key: &str) -> Result<Option<String>, String> {
        match self.spelt(key) {
            Some((spelling, _)) if spelling != key && !self.ignores_case => Err(format!(
                "has `{spelling}`, which Java's driver ignores; write `{key}`, or remove it"
            )),
            found => Ok(found.map(|(_, value)| value.trim().to_owned())),
        }
    }

    fn switch(&self, key: &str) -> Result<Option<bool>, String> {
        match self.get(key)?.map(|value| value.to_ascii_lowercase()).as_deref() {
            None => Ok(None),
            Some("true" | "yes" | "1" | "") => Ok(Some(true)),
            Some("false" | "no" | "0") => Ok(Some(false)),
            Some(_) => Err(format!("has a `{key}` that is neither true nor false")),
        }
    }

    /// Those of `keys` that are given, each under the name that is paired with it.
    fn carry_over(&self, keys: &[(&str, &'static str)]) -> Result<Options, String> {
        let given = keys.iter().map(|&(key, name)| Ok(self.get(key)?.map(|value| (name, value))));
        given.filter_map(Result::transpose).collect()
    }

    fn refuse(&self, keys: &[&str], repair: &str) -> Result<(), String> {
        match keys.iter().find(|key| self.spelt(key).is_some_and(|(_, value)| !value.is_empty())) {
            Some(key) => Err(format!("has `{key}`, which Snowmint cannot follow; {repair}")),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn login_tls_and_schema_carry_over() {
        for (jdbc, url) in [
            (
                "jdbc:mysql://db:3306/leaf?useUnicode=true&serverTimezone=GMT%2B8&useSSL=false",
                "mysql://u:p%40%2F@db:3306/leaf?ssl-mode=disabled",
            ),
            (
                "jdbc:mysql:replication://a,b/leaf?sslMode=VERIFY_CA",
                "mysql://u:p%40%2F@a,b/leaf?ssl-mode=verify_ca",
            ),
            (
                "jdbc:postgresql://db/leaf?currentSchema=ids&ssl=true",
                "postgres://u:p%40%2F@db/leaf?sslmode=verify-full&options=-c%20search_path%3Dids",
            ),
        ] {
            assert_eq!(to_url(jdbc, Some("u"), Some("p@/"), Hosts::All).unwrap(), url);
        }
        let inline =
            to_url("jdbc:mariadb://db/leaf?user=u&password=p%26", None, None, Hosts::First);
        assert_eq!(inline.unwrap(), "mysql://u:p%26@db/leaf?ssl-mode=preferred");
        assert!(
            to_url("jdbc:oracle:thin:@//db/leaf", None, None, Hosts::First)
                .unwrap_err()
                .contains("other")
        );
    }

    fn translated(driver: &str, query: &str) -> Result<String, String> {
        let url = to_url(&format!("jdbc:{driver}://db:1/leaf?{query}"), None, None, Hosts::First)?;
        Ok(url.split_once('?').unwrap().1.to_owned())
    }

    #[test]
    fn tls_is_as_strict_as_in_any_version_of_the_driver() {
        for (driver, query, options) in [
            ("mysql", "useSSL=true", "ssl-mode=verify_ca"),
            ("mysql", "useSSL=yes&verifyServerCertificate=false", "ssl-mode=required"),
            ("mysql", "verifyServerCertificate=true", "ssl-mode=verify_ca"),
            ("mysql", "requireSSL=true", "ssl-mode=required"),
            ("mysql", "useSSL=no&trustCertificateKeyStoreUrl=a", "ssl-mode=disabled"),
            ("mysql", "sslMode=REQUIRED&tlsVersions=TLSv1.2,TLSv1.3", "ssl-mode=required"),
            (
                "mysql",
                "useSSL=true&trustCertificateKeyStoreUrl=a&ssl-ca=b",
                "ssl-mode=verify_ca&ssl-ca=b",
            ),
            ("mariadb", "useSsl=true&serverSslCert=a", "ssl-mode=verify_identity&ssl-ca=a"),
            ("mariadb", "useSsl&trustServerCertificate=true", "ssl-mode=required"),
            ("mariadb", "useSsl=1&disableSslHostnameVerification=true", "ssl-mode=verify_ca"),
            ("postgresql", "ssl", "sslmode=verify-full"),
            ("postgresql", "ssl=TRUE&sslcert=a&sslkey=b", "sslmode=verify-full&sslcert=a&sslkey=b"),
            ("postgresql", "channelBinding=require", "channel_binding=require"),
            ("postgresql", "currentSchema=a,+b", "options=-c%20search_path%3Da%2C%5C%20b"),
            (
                "postgresql",
                "sslmode=require&sslfactory=org.postgresql.ssl.DefaultJavaSSLFactory",
                "sslmode=verify-full&sslrootcert=system",
            ),
        ] {
            assert_eq!(translated(driver, query).unwrap(), options, "{query}");
        }
    }

    #[test]
    fn property_that_cannot_take_effect_is_refused() {
        for (driver, query, words) in [
            ("mysql", "usessl=false", "write `useSSL`"),
            ("mysql", "useSSL=ture", "neither true nor false"),
            ("mysql", "trustCertificateKeyStoreUrl=file:marlin", "`ssl-ca=FILE`"),
            ("mysql", "clientCertificateKeyStoreUrl=file:marlin", "`ssl-cert=FILE&ssl-key=FILE`"),
            ("mysql", "tlsVersions=TLSv1.3", "TLS 1.2"),
            ("mysql", "tlsCiphersuites=marlin", "`tlsCiphersuites`"),
            ("mysql", "useSSL=false&serverRSAPublicKeyFile=marlin", "requireSSL"),
            ("mysql", "allowPublicKeyRetrieval=false", "requireSSL"),
            ("mysql", "socketFactory=marlin", "`socketFactory`"),
            ("postgresql", "currentschema=ids", "write `currentSchema`"),
            ("postgresql", "options=-c%20search_path=ids", "`currentSchema`"),
            ("postgresql", "sslfactory=marlin", "`sslfactory`"),
            ("postgresql", "sslpassword=marlin", "no passphrase"),
            ("postgresql", "PGDBNAME=marlin", "`PGDBNAME`"),
        ] {
            let reason = translated(driver, query).unwrap_err();
            assert!(reason.contains(words) && !reason.contains("marlin"), "{query}: {reason}");
        }
    }
}
