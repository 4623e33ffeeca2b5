//! Settings from text and from the builder: their precedence, and what is refused.

use std::{net::TcpListener, sync::Arc, time::Duration};

use snowmint::{
    __private::{
        MintExt, Reading,
        host::{Host, SystemHost},
        store,
    },
    Definition, ErrorKind, Layout, Mint, Result, Settings, Worker,
};
use tokio::time::Instant;

fn from_text(pairs: &[(&str, &str)]) -> Result<Settings> {
    let mut settings = Settings::new();
    pairs.iter().try_for_each(|(key, value)| settings.set(key, value))?;
    Ok(settings)
}

fn worker_in(name: &str, settings: Settings) -> Result<u64> {
    let mint = Mint::open_with("memory:", settings)?;
    mint.create(name, Definition::snowflake())?;
    Ok(Layout::standard().decode(mint.generator(name)?.next_id()?).worker())
}

fn pinned(worker: u64) -> Settings {
    Settings::new().worker(Worker::Number(worker))
}

#[test]
fn namespace_comes_before_node() {
    let settings = || pinned(1).for_namespace("orders", pinned(2));
    assert_eq!(worker_in("events", settings()).unwrap(), 1);
    assert_eq!(worker_in("orders", settings()).unwrap(), 2);
}

#[test]
fn only_workers_that_fit_ten_bits_are_accepted() {
    let worker = |text| worker_in("ids", from_text(&[("worker", text)])?);
    assert_eq!(worker("1023").unwrap(), 1023);
    assert!(worker("1024").unwrap_err().to_string().contains("0 to 1023"));
    assert!(worker("-1").is_err());
    assert!(worker("18446744073709551615").is_err());
}

#[test]
fn host_is_probed_without_any_network() {
    assert!(worker_in("ids", Settings::new().worker(Worker::Ip)).unwrap() < 1024);
}

#[test]
fn bad_setting_is_refused_by_name() {
    for (key, value) in [
        ("wroker", "1"),
        ("max-lead", "soon"),
        ("max-lead", "-5s"),
        ("reserve", "0"),
        ("worker-count", "0"),
        ("worker-count", "2000"),
        ("cache", "lots"),
        ("cache-refill", "100%"),
        ("on-exhaustion", "panic"),
        ("on-rollback", "segment"),
        ("sequence-start", "random:0"),
    ] {
        let refusal = from_text(&[(key, value)]).and_then(|s| worker_in("ids", s)).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::InvalidInput);
        assert!(refusal.to_string().contains(key), "{refusal}");
    }
}

#[test]
fn setting_of_the_whole_node_is_refused_for_one_namespace() {
    let settings = Settings::new().for_namespace("ids", from_text(&[("max-skew", "5s")]).unwrap());
    assert!(worker_in("ids", settings).unwrap_err().to_string().contains("max-skew"));
}

/// How long `settings` let a call wait for a server that says nothing, by the runtime's clock.
async fn wait_for_silence(scheme: &str, settings: Settings) -> Duration {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("{scheme}://ids@{}/ids", silent.local_addr().unwrap());
    let store = store::open(&url).await.unwrap();
    let (host, began) = (Arc::new(PausedHost(Instant::now())), Instant::now());
    // Too short for a second try.
    let settings = settings.start_timeout(Duration::from_millis(1));
    let error = Mint::open_embedded(store, host, settings).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::StoreUnavailable);
    assert!(error.to_string().contains("(store-timeout)"), "{error}");
    began.elapsed()
}

/// A machine whose elapsed time is the runtime's.
struct PausedHost(Instant);

impl Host for PausedHost {
    fn clock(&self) -> Reading {
        Reading { elapsed_us: self.0.elapsed().as_micros() as i64, ..SystemHost.clock() }
    }

    fn token(&self) -> Result<u128> {
        SystemHost.token()
    }

    fn name(&self) -> String {
        SystemHost.name()
    }
}

#[tokio::test(start_paused = true)]
async fn store_call_is_given_up_after_exactly_store_timeout() {
    for scheme in ["postgres", "mysql", "http"] {
        let by_default = wait_for_silence(scheme, Settings::new()).await;
        assert_eq!(by_default, Duration::from_millis(1500), "{scheme}");
        for (text, ms) in [("200ms", 200), ("4s", 4000)] {
            let as_set = wait_for_silence(scheme, from_text(&[("store-timeout", text)]).unwrap());
            assert_eq!(as_set.await, Duration::from_millis(ms), "{scheme}");
        }
    }
}

#[test]
fn words_are_read_in_any_case() {
    let pairs =
        [("worker", " AUTO "), ("on-exhaustion", "Wait"), ("cache", "ON"), ("reserve", "5M")];
    assert_eq!(worker_in("ids", from_text(&pairs).unwrap()).unwrap(), 0);
}
