//! Points the manual's hosts, ports and system paths at what the test has started.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex_lite::{Captures, Regex};
use snowmint_rig::{Backend, Server};

use crate::servers::Servers;

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"(?<listen>listen\W+)[\w.]+:\d+",
        r"(?<sql>postgres|mysql)://[^/\s]+/(?<database>\w+)",
        r#"(?<scheme>\w+://)(?<hosts>[^/?\s"']+)"#,
        r"(?:localhost|\d+\.\d+\.\d+\.\d+)(?::\d+)?",
        r"[a-z][\w.-]*:\d{4,5}\b",
        r"\B/(?<folder>etc|run|usr|var)/",
    ];
    Regex::new(&forms.join("|")).unwrap()
});

pub struct Addresses<'a> {
    pub servers: &'a Servers,
    home: PathBuf,
    /// The URL that stands for each database of the manual.
    pub databases: HashMap<(Backend, String), String>,
    /// Each port on which the running `snowmint serve` would listen, and where it does.
    pub snowmint: Vec<(&'static str, String)>,
}

impl<'a> Addresses<'a> {
    pub fn new(servers: &'a Servers, home: &Path) -> Self {
        Self { servers, home: home.to_owned(), databases: HashMap::new(), snowmint: Vec::new() }
    }

    /// Refuses an address that stands for nothing of the test's, so that it is never dialled.
    pub fn map(&mut self, text: &str) -> Result<String, String> {
        let (mut mapped, mut done) = (String::new(), 0);
        for found in ADDRESS.captures_iter(text) {
            let span = found.get(0).unwrap().range();
            mapped += &(text[done..span.start].to_owned() + &self.stand_in(&found)?);
            done = span.end;
        }
        Ok(mapped + &text[done..])
    }

    /// The server and the real name of the manual's database `ids`.
    pub fn ids_database(&mut self, backend: Backend) -> (&'a Server, String) {
        let name = self.database(backend, "ids").rsplit('/').take(1).collect();
        (self.servers.get(backend), name)
    }

    fn stand_in(&mut self, found: &Captures) -> Result<String, String> {
        let part = |name| found.name(name).map(|it| it.as_str());
        Ok(if let Some(setting) = part("listen") {
            format!("{setting}127.0.0.1:0")
        } else if let Some(folder) = part("folder") {
            format!("{}/{folder}/", self.home.display())
        } else if let Some(scheme) = part("sql") {
            let backend = if scheme == "mysql" { Backend::Mariadb } else { Backend::Postgres };
            self.database(backend, &found["database"])
        } else if part("scheme") == Some("sqlite://") {
            found[0].to_owned()
        } else {
            let hosts = part("hosts").unwrap_or(&found[0]).split(',');
            let hosts = hosts.map(|host| self.snowmint_at(host)).collect::<Result<Vec<_>, _>>()?;
            format!("{}{}", part("scheme").unwrap_or_default(), hosts.join(","))
        })
    }

    fn database(&mut self, backend: Backend, name: &str) -> String {
        let url = self.databases.entry((backend, name.to_owned()));
        url.or_insert_with(|| self.servers.get(backend).fresh_url()).clone()
    }

    fn snowmint_at(&self, host: &str) -> Result<&str, String> {
        match self.snowmint.iter().find(|(port, _)| host.ends_with(port)) {
            Some((_, address)) => Ok(address),
            None => Err(format!("the test runs no server that could stand for {host}")),
        }
    }
}

pub fn none_stays_as_written() {
    let servers = Servers::new();
    let mut addresses = Addresses::new(&servers, Path::new("/home"));
    addresses.snowmint = vec![(":7669", "127.0.0.1:1".to_owned())];
    assert_eq!(
        addresses
            .map("--listen 0.0.0.0:80 https://a:7669,b:7669?f=/run/x sqlite:///var/y")
            .unwrap(),
        "--listen 127.0.0.1:0 https://127.0.0.1:1,127.0.0.1:1?f=/home/run/x sqlite:///home/var/y"
    );
    for text in
        ["localhost:8080", "10.0.0.1", "http://ids/", "zk://zk/ids", "postgres://db", "zk1:2181"]
    {
        assert!(addresses.map(text).is_err(), "{text}");
    }
}
