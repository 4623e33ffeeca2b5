//! The search for a kind and layout: presets first, then fields cut to measure.

use std::time::Duration;

use super::{Needs, Order, YEAR_MS, grouped, ids_per_second};
use crate::{Definition, Layout, Result, error};

const DAY_MS: i64 = 86_400_000;
/// Beyond this many workers a node, a wider sequence is the simpler answer.
const MAX_WORKER_COUNT: u64 = 8;

pub(super) struct Choice {
    pub definition: Definition,
    pub worker_count: u64,
}

pub(super) fn choose_or_explain(needs: &Needs, now_ms: i64) -> Result<Choice> {
    choose(needs, now_ms).ok_or_else(|| {
        let ways = ways_to_relax(needs, now_ms);
        let advice = if ways.is_empty() {
            "no single change is enough, so lower nodes, rate and years together".to_owned()
        } else {
            format!("relax one demand: {}", ways.join(", or "))
        };
        error!(
            InvalidInput,
            "no {} bits can give {} nodes {} IDs a second each for {} years; {advice}. UUIDv7, \
             with 128 bits, has room for all of it",
            needs.bits(),
            grouped(needs.nodes),
            grouped(needs.rate),
            needs.years
        )
    })
}

fn choose(needs: &Needs, now_ms: i64) -> Option<Choice> {
    let snowflake = || preset(needs, now_ms).or_else(|| cut_to_measure(needs, now_ms));
    match (needs.order, needs.no_clock_risk) {
        (Order::Strict, _) | (Order::Time, true) => numbers(needs, Definition::counter()),
        (Order::Any, true) => numbers(needs, Definition::segment()),
        (Order::Any, false) => snowflake().or_else(|| numbers(needs, Definition::segment())),
        (Order::Time, false) => snowflake(),
    }
}

/// Plain numbers, if they outlast every node running at its peak all the time.
fn numbers(needs: &Needs, definition: Definition) -> Option<Choice> {
    let seconds = needs.years * (YEAR_MS as u64 / 1000);
    let total = needs.nodes.checked_mul(needs.rate)?.checked_mul(seconds)?;
    let definition = definition.with_js_safe(needs.js_safe);
    (total <= definition.last_id().as_u64()).then_some(Choice { definition, worker_count: 1 })
}

fn preset(needs: &Needs, now_ms: i64) -> Option<Choice> {
    let names: &[&str] = match (needs.js_safe, needs.churn) {
        (true, _) => &["js"],
        (false, true) => &["containers", "many-workers"],
        (false, false) => &["standard", "high-throughput", "many-workers"],
    };
    let choices = names.iter().filter_map(|name| fit(needs, name.parse().ok()?, now_ms));
    choices.min_by_key(|choice| choice.worker_count)
}

/// The finest tick that fits, with spare bits shared out among the three fields.
fn cut_to_measure(needs: &Needs, now_ms: i64) -> Option<Choice> {
    let bits_for = |count: u128| count.next_power_of_two().ilog2().max(1);
    // From yesterday, so that no node's clock finds the epoch in the future.
    let epoch_ms = (now_ms / DAY_MS - 1) * DAY_MS;
    let span_ms = u128::try_from(end_ms(needs, now_ms).checked_sub(epoch_ms)?).ok()?;
    [1, 10, 100, 1000].into_iter().find_map(|tick_ms: u64| {
        let time = bits_for(span_ms.div_ceil(tick_ms.into()));
        let worker = bits_for(needs.workers().into());
        let per_tick = (u128::from(needs.rate) * u128::from(tick_ms)).div_ceil(1000);
        let sequence = bits_for(per_tick.max(sequence_for_shards(needs).into()));
        let spare = needs.bits().checked_sub(time + worker + sequence)?;
        let (more_time, more_workers) = (spare.div_ceil(3).min(2), spare / 3);
        let sequence = sequence + spare - more_time - more_workers;
        let (time, worker) = (time + more_time, worker + more_workers);
        let layout: Layout =
            format!("time:{time},worker:{worker},sequence:{sequence}").parse().ok()?;
        let layout = layout.with_tick(Duration::from_millis(tick_ms)).ok()?;
        fit(needs, layout.with_epoch_ms(epoch_ms).ok()?, now_ms)
    })
}

fn fit(needs: &Needs, layout: Layout, now_ms: i64) -> Option<Choice> {
    let worker_count = needs.rate.div_ceil(ids_per_second(&layout));
    let fits = worker_count <= MAX_WORKER_COUNT
        && needs.workers().checked_mul(worker_count)? <= layout.workers()
        && sequence_for_shards(needs) <= layout.ids_per_tick()
        && layout.epoch_ms() <= now_ms
        && end_ms(needs, now_ms) <= layout.end_ms();
    fits.then(|| Choice { definition: Definition::snowflake().with_layout(layout), worker_count })
}

fn end_ms(needs: &Needs, now_ms: i64) -> i64 {
    now_ms.saturating_add(needs.years as i64 * YEAR_MS)
}

/// A tick starts at random in the lowest quarter of the sequence, which must span the shards.
fn sequence_for_shards(needs: &Needs) -> u64 {
    if needs.shards > 1 { needs.shards.saturating_mul(4) } else { 1 }
}

/// Each change to a single demand that would let a plan through.
fn ways_to_relax(needs: &Needs, now_ms: i64) -> Vec<String> {
    let works = |needs: Needs| choose(&needs, now_ms).is_some();
    let highest = [
        ("nodes", highest_below(needs.nodes, |nodes| works(Needs { nodes, ..*needs }))),
        ("rate", highest_below(needs.rate, |rate| works(Needs { rate, ..*needs }))),
        ("years", highest_below(needs.years, |years| works(Needs { years, ..*needs }))),
        ("shards", highest_below(needs.shards, |shards| works(Needs { shards, ..*needs }))),
    ];
    let dropped = [
        ("send IDs to JavaScript as strings", Needs { js_safe: false, ..*needs }),
        ("do without order across nodes", Needs { order: Order::Any, ..*needs }),
        ("leave no room for churn", Needs { churn: false, ..*needs }),
    ];
    let lowered = highest.into_iter().filter(|&(_, highest)| highest > 0);
    let dropped = dropped.into_iter().filter(|&(_, needs)| works(needs));
    lowered
        .map(|(key, highest)| format!("lower {key} to {highest}"))
        .chain(dropped.map(|(way, _)| way.to_owned()))
        .collect()
}

/// The highest value below `failing` that works, or 0.
fn highest_below(mut failing: u64, works: impl Fn(u64) -> bool) -> u64 {
    let mut working = 0;
    while failing - working > 1 {
        let middle = working.midpoint(failing);
        if works(middle) { working = middle } else { failing = middle }
    }
    working
}
