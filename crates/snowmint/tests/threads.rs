//! The library on real threads, real runtimes and the real clock.

use std::{
    collections::HashSet,
    sync::{
        Arc, Barrier,
        atomic::{AtomicI64, AtomicU64, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use snowmint::{
    __private::{
        GeneratorExt, MintExt, Reading,
        host::{Host, SystemHost},
        store::{MemoryStore, Store},
    },
    Definition, Error, ErrorKind, Generator, Id, IdGenerator, Layout, Mint, OnExhaustion,
    OnRollback, Result, Settings, Shards,
};

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

fn patient() -> Settings {
    Settings::new().max_wait(PATIENCE)
}

fn generator(definition: Definition, settings: Settings) -> Generator {
    let mint = Mint::open_with("memory:", settings).unwrap();
    mint.create("ids", definition).unwrap();
    mint.generator("ids").unwrap()
}

fn snowflake(layout: &str) -> Definition {
    Definition::snowflake().with_layout(layout.parse().unwrap())
}

fn all_kinds() -> [Definition; 3] {
    [Definition::snowflake(), Definition::segment().with_step(10), Definition::counter()]
}

/// Starts `threads` together, and checks that each one's IDs rise and that none comes twice.
fn race(threads: usize, draw: impl Fn(usize) -> Vec<Id> + Sync) -> HashSet<Id> {
    let line = Barrier::new(threads);
    let mut seen = HashSet::new();
    thread::scope(|scope| {
        let run = |index| {
            line.wait();
            draw(index)
        };
        let racers: Vec<_> = (0..threads).map(|index| scope.spawn(move || run(index))).collect();
        for ids in racers.into_iter().map(|racer| racer.join().unwrap()) {
            assert!(ids.is_sorted());
            assert!(ids.into_iter().all(|id| seen.insert(id)), "an ID came twice");
        }
    });
    seen
}

fn draw(count: usize, mut next: impl FnMut() -> Result<Id>) -> Vec<Id> {
    (0..count).map(|_| next().unwrap()).collect()
}

#[test]
fn very_first_call_from_64_threads_claims_one_slot() {
    let mint = Mint::open("memory:").unwrap();
    let ids = race(64, |_| draw(10, || mint.generator("default")?.next_id()));
    assert_eq!(ids.len(), 640);
    assert_eq!(mint.status("default").unwrap().slots.len(), 1);
}

#[test]
fn eight_threads_on_two_sequence_bits_see_no_repeat_and_no_clock_error() {
    for policy in [OnExhaustion::Borrow, OnExhaustion::Wait, OnExhaustion::Spin] {
        let strict = patient().max_lead(Duration::ZERO).on_rollback(OnRollback::Reject);
        let ids =
            generator(snowflake("time:41,worker:10,sequence:2"), strict.on_exhaustion(policy));
        assert_eq!(race(8, |_| draw(100, || ids.next_id())).len(), 800);
    }
}

#[test]
fn every_way_to_draw_stays_unique_beside_every_other() {
    let cached = (Definition::snowflake(), patient().cache(65_536).worker_count(3));
    for (definition, settings) in all_kinds().map(|d| (d, patient())).into_iter().chain([cached]) {
        let count = if definition == Definition::counter() { 500 } else { 50_000 };
        let ids = generator(definition, settings);
        let routed = ids.routed(Shards::new(8, "3-6").unwrap()).unwrap();
        let seen = race(5, |way| match way {
            0 => draw(count, || ids.next_id()),
            1 => draw(count, || pollster::block_on(ids.next_id_async())),
            2 => draw(count, || routed.next_id()),
            3 => {
                let mut local = ids.local();
                draw(count, || local.next_id())
            }
            _ => {
                let mut drawn = vec![Id::default(); count];
                drawn.chunks_mut(70).for_each(|batch| ids.fill(batch).unwrap());
                drawn
            }
        });
        assert_eq!(seen.len(), 5 * count);
    }
}

/// Clocks that move only when told to, and count how often the ticker's thread reads them.
struct ManualClock {
    start: Reading,
    passed_us: AtomicI64,
    ticker_reads: AtomicU64,
}

impl ManualClock {
    fn new() -> Self {
        Self { start: SystemHost.clock(), passed_us: 0.into(), ticker_reads: 0.into() }
    }

    /// The ticker reads the clock a few times a round, so many reads mean that it has been round.
    /// It would sleep with no IDs out, so `other` keeps some out meanwhile.
    fn wait_for_the_ticker(&self, other: &Generator) {
        let (wanted, began) = (self.ticker_reads.load(SeqCst) + 20, Instant::now());
        while self.ticker_reads.load(SeqCst) < wanted {
            assert!(began.elapsed() < PATIENCE, "the ticker is not running");
            // A handle's block is what books the ticker.
            other.local().next_id().unwrap();
            thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Host for ManualClock {
    fn clock(&self) -> Reading {
        if thread::current().name() == Some("snowmint-ticker") {
            self.ticker_reads.fetch_add(1, SeqCst);
        }
        let (Reading { wall_us, elapsed_us }, passed_us) =
            (self.start, self.passed_us.load(SeqCst));
        Reading { wall_us: wall_us + passed_us, elapsed_us: elapsed_us + passed_us }
    }

    fn token(&self) -> Result<u128> {
        SystemHost.token()
    }

    fn name(&self) -> String {
        SystemHost.name()
    }
}

#[test]
fn ids_drawn_after_a_pause_show_the_new_time() {
    let clock = Arc::new(ManualClock::new());
    let store: Arc<dyn Store> = Arc::new(MemoryStore::on(clock.clone()));
    let opening =
        Mint::open_threaded(std::future::ready(Ok(store)), clock.clone(), Settings::new());
    let mint = pollster::block_on(opening).unwrap();
    // Its tick holds more IDs than the longest wait can draw.
    mint.create("other", snowflake("time:41,worker:2,sequence:20")).unwrap();
    let [ids, other] = ["default", "other"].map(|name| mint.generator(name).unwrap());
    let time_of = |id: Result<Id>| Layout::standard().decode(id.unwrap()).unix_ms();
    for _ in 0..10 {
        let mut local = ids.local();
        // Its second block is of two IDs, so one is left over.
        draw(2, || local.next_id());
        ids.next_id().unwrap();

        clock.passed_us.fetch_add(100_000, SeqCst);
        clock.wait_for_the_ticker(&other);

        let now_ms = clock.clock().wall_us / 1000;
        assert_eq!([time_of(local.next_id()), time_of(ids.next_id())], [now_ms; 2]);
    }
}

#[test]
fn rare_calls_show_the_time_with_the_ticker_asleep_and_bursts_go_on_rising() {
    let clock = Arc::new(ManualClock::new());
    let store: Arc<dyn Store> = Arc::new(MemoryStore::on(clock.clone()));
    let opening =
        Mint::open_threaded(std::future::ready(Ok(store)), clock.clone(), Settings::new());
    let mint = pollster::block_on(opening).unwrap();
    let ids = mint.generator("default").unwrap();
    let mut drawn = Vec::new();
    for _ in 0..3000 {
        clock.passed_us.fetch_add(700, SeqCst);
        let id = ids.next_id().unwrap();
        assert_eq!(Layout::standard().decode(id).unix_ms(), clock.clock().wall_us / 1000);
        drawn.push(id);
    }
    // It reads the clock twice at its start.
    assert!(clock.ticker_reads.load(SeqCst) <= 2);
    drawn.extend(draw(1000, || ids.next_id()));
    assert!(drawn.is_sorted_by(|earlier, later| earlier < later));
    assert_eq!(mint.snapshot_of_some(1, &[]).namespaces[0].issued, 4000);
}

#[test]
fn open_draw_and_drop_a_thousand_times_repeats_nothing_and_leaks_no_slot() {
    let store: Arc<dyn Store> = Arc::new(MemoryStore::default());
    let open = || {
        let store = std::future::ready(Ok(store.clone()));
        pollster::block_on(Mint::open_threaded(store, Arc::new(SystemHost), Settings::new()))
            .unwrap()
    };
    let ids: HashSet<_> =
        draw(1000, || open().generator("default")?.next_id()).into_iter().collect();
    assert_eq!(ids.len(), 1000);
    assert_eq!(open().status("default").unwrap().workers_used, Some(0));
    assert!(open().store_status().unwrap().nodes.is_empty());
}

#[test]
fn close_ends_every_kind_of_call_and_can_be_repeated() {
    for definition in all_kinds() {
        let mint = Mint::open("memory:").unwrap();
        mint.create("ids", definition).unwrap();
        let ids = mint.generator("ids").unwrap();
        let mut local = ids.local();
        draw(2, || local.next_id());
        mint.close().unwrap();
        let refusals = [
            ids.next_id().unwrap_err(),
            local.next_id().unwrap_err(),
            mint.generator("ids").unwrap_err(),
            mint.generator("default").unwrap_err(),
            mint.list().unwrap_err(),
        ];
        assert!(refusals.iter().all(|refusal| refusal.kind() == ErrorKind::Closed), "{refusals:?}");
        mint.close().unwrap();
    }
}

#[test]
fn blocking_and_async_calls_work_inside_a_runtime_with_no_timers() {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let mint = Mint::open_async("memory:").await.unwrap();
        mint.create_async("ids", Definition::counter()).await.unwrap();
        let ids = mint.generator("ids").unwrap();
        // Enough calls to use up a task's budget, after which tokio's own types stop waking.
        for expected in (1..600).step_by(2) {
            let spawned = ids.clone();
            let id = tokio::spawn(async move { spawned.next_id_async().await }).await.unwrap();
            assert_eq!(
                [id, ids.next_id()].map(|id| id.unwrap().as_u64()),
                [expected, expected + 1]
            );
        }
        (0..300).for_each(|_| assert_eq!(mint.list().unwrap().len(), 2));
    });
}

#[test]
fn batch_that_could_never_be_served_is_refused_and_leaves_the_buffer_alone() {
    let ids = generator(snowflake("time:41,worker:10,sequence:2"), Settings::new());
    let mut batch = vec![Id::MAX; 30_000];
    let refusal = ids.fill(&mut batch).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::InvalidInput);
    assert!(refusal.to_string().contains("24004"), "{refusal}");
    assert!(batch.iter().all(|&id| id == Id::MAX));
}

#[test]
fn a_streams_chunk_is_small_enough_to_be_borrowed_after_a_pause() {
    let ids = generator(snowflake("time:41,worker:10,sequence:2"), Settings::new());
    assert_eq!(ids.max_batch(), 1000, "a quarter of what max-borrow holds");
}

#[test]
fn batch_past_the_end_is_refused_and_the_last_ids_are_still_served() {
    for definition in [Definition::segment(), Definition::counter()] {
        let ids = generator(definition.with_start(Id::MAX.as_u64() - 1), patient());
        assert_eq!(ids.fill(&mut [Id::default(); 4]).unwrap_err().kind(), ErrorKind::Exhausted);
        assert_eq!(draw(2, || ids.next_id())[1], Id::MAX);
        assert_eq!(ids.next_id().unwrap_err().kind(), ErrorKind::Exhausted);
    }
}

#[test]
fn own_function_skips_ids_within_a_bound() {
    let ids = generator(Definition::segment(), Settings::new());
    assert_eq!(ids.next_id_where(7, |id| id.as_u64() % 7 == 0).unwrap().as_u64(), 7);
    assert!(ids.next_id_where(6, |id| id.as_u64() % 7 == 0).is_err());
}

#[test]
fn application_can_stand_in_a_generator_of_its_own() {
    struct Broken;
    impl IdGenerator for Broken {
        fn next_id(&self) -> Result<Id> {
            Err(Error::new(ErrorKind::StoreUnavailable, "as the test wants"))
        }
    }
    let real = generator(Definition::segment(), Settings::new());
    let both: [&dyn IdGenerator; 2] = [&real, &Broken];
    let outcomes = both.map(|ids| ids.fill(&mut [Id::default(); 3]).map_err(|e| e.kind()));
    assert_eq!(outcomes, [Ok(()), Err(ErrorKind::StoreUnavailable)]);
}
