//! Runs tests that need servers, and is honest about those that it cannot run.

use std::{
    collections::{BTreeMap, HashMap},
    env,
    process::ExitCode,
    sync::{Arc, OnceLock},
};

use libtest_mimic::{Arguments, Trial};

use crate::{Backend, Server};

/// The tests of a target with `harness = false`. A test fails by panicking.
///
/// One whose server is not installed is shown as ignored, or fails if the variable `CI` is set.
#[derive(Default)]
pub struct Suite {
    trials: Vec<Trial>,
    shared_servers: HashMap<Backend, Arc<OnceLock<Server>>>,
    left_out: BTreeMap<&'static str, usize>,
}

impl Suite {
    /// Adds a test that needs no server.
    pub fn test(&mut self, name: &str, test: impl FnOnce() + Send + 'static) {
        self.trials.push(Trial::test(name, || {
            test();
            Ok(())
        }));
    }

    /// Adds a test on a server that it shares with others, and so must not kill or reconfigure.
    pub fn on_shared(
        &mut self,
        backend: Backend,
        name: &str,
        test: impl FnOnce(&Server) + Send + 'static,
    ) {
        let server = Arc::clone(self.shared_servers.entry(backend).or_default());
        self.needing(backend, name, move || test(server.get_or_init(|| Server::start(backend))));
    }

    /// Adds a test on a server of its own.
    pub fn on_private(
        &mut self,
        backend: Backend,
        name: &str,
        test: impl FnOnce(&Server) + Send + 'static,
    ) {
        self.needing(backend, name, move || test(&Server::start(backend)));
    }

    /// Runs the tests that the command line picks. Return the result from `main`.
    pub fn run(self) -> ExitCode {
        // From here on only its tests hold a shared server, so it ends with the last of them.
        drop(self.shared_servers);
        let conclusion = libtest_mimic::run(&Arguments::from_args(), self.trials);
        for (package, count) in self.left_out {
            eprintln!("left out {count} tests, which need Debian's `{package}` package");
        }
        conclusion.exit_code()
    }

    fn needing(&mut self, backend: Backend, name: &str, test: impl FnOnce() + Send + 'static) {
        self.test(&format!("{backend}::{name}"), test);
        if let Some(package) = backend.missing_package() {
            self.last_also_needs(package, false);
        }
    }

    /// Says that the test added last needs Debian's `package`, and whether that is installed.
    pub fn last_also_needs(&mut self, package: &'static str, is_installed: bool) {
        let is_ci = env::var("CI").is_ok_and(|value| !matches!(&*value, "" | "0" | "false"));
        if !is_installed && !is_ci {
            *self.left_out.entry(package).or_default() += 1;
            let ignored = self.trials.pop().map(|trial| trial.with_ignored_flag(true));
            self.trials.extend(ignored);
        }
    }
}
