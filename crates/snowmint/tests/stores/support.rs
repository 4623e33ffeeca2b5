use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use snowmint::{
    __private::store::{self, Store},
    ErrorKind, Result, Settings,
};
use tokio::time::{sleep, timeout};

/// Long enough for anything that works at all, on a machine under any load.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// The URL of one more store to test, which the rig need not know how to start.
pub fn given_url() -> Option<String> {
    std::env::var("SNOWMINT_TEST_STORE").ok()
}

/// Calls the store with the default `store-timeout`, for as long as a loaded machine may need.
pub fn patient() -> Settings {
    Settings::new().max_wait(PATIENCE).start_timeout(PATIENCE)
}

/// For a test that a retry cannot save. One that expects exact numbers would miss those of a call
/// that timed out, and a debug build under load may never hash a password in the default time.
pub fn without_time_outs() -> Settings {
    patient().store_timeout(PATIENCE)
}

/// Pairs each async test with its name, as a function that runs it to its end.
macro_rules! named {
    ($argument:ty: $($test:ident),+ $(,)?) => {
        [$((stringify!($test), (|it| $crate::support::block_on($test(it))) as fn($argument))),+]
    };
}
pub(crate) use named;

pub fn block_on<T>(test: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { timeout(2 * PATIENCE, test).await.expect("the test hung") })
}

pub async fn prepared(url: &str) -> Arc<dyn Store> {
    let store = store::open(url).await.unwrap();
    persist(|| store.prepare()).await;
    store
}

/// What a node meets first: opening the store and preparing it, tried once.
pub async fn try_prepare(url: &str) -> Result<()> {
    store::open(url).await?.prepare().await
}

/// An administrator's URL from the rig, with `login` in the administrator's place.
pub fn with_login(url: &str, login: &str) -> String {
    url.replace("root@", "").replace("://", &format!("://{login}@"))
}

/// Runs `work`, and returns all that was logged on this thread meanwhile, at any level.
pub async fn logs_of(work: impl Future<Output = ()>) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    let logger = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE);
    let guard =
        tracing::subscriber::set_default(logger.with_writer(file.reopen().unwrap()).finish());
    work.await;
    drop(guard);
    std::fs::read_to_string(file.path()).unwrap()
}

/// Repeats a call as the ledger would, while it times out or the store is unavailable.
pub async fn persist<T, F: Future<Output = Result<T>>>(call: impl Fn() -> F) -> T {
    let started = Instant::now();
    loop {
        match timeout(Duration::from_secs(2), call()).await {
            Ok(Ok(value)) => return value,
            Ok(Err(error)) => assert_eq!(error.kind(), ErrorKind::StoreUnavailable, "{error}"),
            Err(_) => {}
        }
        assert!(started.elapsed() < PATIENCE, "the store did not come back");
        sleep(Duration::from_millis(50)).await;
    }
}

/// Asserts that a call failed with `kind`, and with `words` in its message. Returns the message.
#[track_caller]
pub fn refused<T>(outcome: Result<T>, kind: ErrorKind, words: &str) -> String {
    let Err(error) = outcome else { panic!("expected {kind:?} with {words:?}, but it succeeded") };
    let message = error.to_string();
    assert!(error.kind() == kind && message.contains(words), "no {words:?} in {error:?}");
    message
}
