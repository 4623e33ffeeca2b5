//! From a JDBC URL to one of Snowmint's. No error repeats any of it, since it may hold a password.

use percent_encoding::percent_decode_str;

use super::encoded;

/// The database's URL. Of the driver's parameters, only the login, TLS and the schema carry over.
pub fn to_url(jdbc: &str, user: Option<&str>, password: Option<&str>) -> Result<String, String> {
    let parts = jdbc.trim().strip_prefix("jdbc:").and_then(|rest| rest.split_once("//"));
    let Some((driver, rest)) = parts else {
        return Err("is no JDBC URL; write jdbc:mysql://HOST:PORT/DATABASE".to_owned());
    };
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    let Some((hosts, database)) = place.split_once('/').filter(|(_, name)| !name.is_empty()) else {
        return Err("names no database; write jdbc:mysql://HOST:PORT/DATABASE".to_owned());
    };
    let parameter = |wanted: &str| {
        let mut pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        let (_, value) = pairs.rfind(|(key, _)| key.trim().eq_ignore_ascii_case(wanted))?;
        Some(percent_decode_str(value).decode_utf8_lossy().into_owned())
    };
    let (scheme, options) = if driver.contains("mysql:") || driver.contains("mariadb:") {
        ("mysql", mysql_options(parameter))
    } else if driver.contains("postgresql:") {
        ("postgres", postgres_options(parameter))
    } else {
        return Err("is for a database other than MySQL, MariaDB and PostgreSQL".to_owned());
    };
    let user = user.map(str::to_owned).or_else(|| parameter("user")).unwrap_or_default();
    let password = password.map(str::to_owned).or_else(|| parameter("password"));
    let login = match password {
        Some(password) => format!("{}:{}@", encoded(&user), encoded(&password)),
        None if user.is_empty() => String::new(),
        None => format!("{}@", encoded(&user)),
    };
    // In a list, the first host is the one that takes writes.
    let host = hosts.split(',').next().filter(|host| !host.is_empty()).unwrap_or("localhost");
    let options: Vec<_> =
        options.iter().map(|(key, it)| format!("{key}={}", encoded(it))).collect();
    Ok(format!("{scheme}://{login}{host}/{database}?{}", options.join("&")))
}

fn mysql_options(parameter: impl Fn(&str) -> Option<String>) -> Vec<(&'static str, String)> {
    let is =
        |key, value: &str| parameter(key).is_some_and(|it| it.trim().eq_ignore_ascii_case(value));
    let mode = match parameter("sslMode").map(|mode| mode.trim().to_ascii_lowercase()).as_deref() {
        // MariaDB's driver has names of its own.
        Some("disable") => "disabled",
        Some("trust") => "required",
        Some("verify-ca") => "verify_ca",
        Some("verify-full") => "verify_identity",
        Some(mode) => return vec![("ssl-mode", mode.to_owned())],
        None if is("useSSL", "false") => "disabled",
        None if is("useSSL", "true") && is("verifyServerCertificate", "true") => "verify_ca",
        None if is("useSSL", "true") || is("requireSSL", "true") => "required",
        None => "preferred",
    };
    vec![("ssl-mode", mode.to_owned())]
}

fn postgres_options(parameter: impl Fn(&str) -> Option<String>) -> Vec<(&'static str, String)> {
    let by_switch = parameter("ssl").filter(|it| it == "true").map(|_| "verify-full".to_owned());
    let options = [
        ("sslmode", parameter("sslmode").or(by_switch)),
        ("sslrootcert", parameter("sslrootcert")),
        ("options", parameter("currentSchema").map(|schema| format!("-c search_path={schema}"))),
    ];
    options.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn login_tls_and_schema_carry_over_and_nothing_else() {
        for (jdbc, url) in [
            (
                "jdbc:mysql://db:3306/leaf?useUnicode=true&serverTimezone=GMT%2B8&useSSL=false",
                "mysql://u:p%40%2F@db:3306/leaf?ssl-mode=disabled",
            ),
            (
                "jdbc:mysql:replication://a,b/leaf?sslMode=VERIFY_CA",
                "mysql://u:p%40%2F@a/leaf?ssl-mode=verify_ca",
            ),
            (
                "jdbc:postgresql://db/leaf?currentSchema=ids&ssl=true",
                "postgres://u:p%40%2F@db/leaf?sslmode=verify-full&options=-c%20search_path%3Dids",
            ),
        ] {
            assert_eq!(to_url(jdbc, Some("u"), Some("p@/")).unwrap(), url);
        }
        let inline = to_url("jdbc:mariadb://db/leaf?user=u&password=p%26", None, None);
        assert_eq!(inline.unwrap(), "mysql://u:p%26@db/leaf?ssl-mode=preferred");
        assert!(to_url("jdbc:oracle:thin:@//db/leaf", None, None).unwrap_err().contains("other"));
    }
}
