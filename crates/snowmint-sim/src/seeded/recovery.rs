//! Once all has healed, each node must issue within two seconds, or refuse for a true reason.
//!
//! Healing cannot undo everything. A layout that ran out stays so, four slots still serve only four
//! nodes, and IDs that a fast clock put in the future stay there. The store shows which applies.
//! Where time cures the reason, the node must issue once that time has passed.

use std::time::Duration;

use futures_util::future::join_all;
use snowmint::{
    __private::LayoutExt,
    ErrorKind,
    EventKind::{ClockJumpFollowed, ClockJumpHeld},
    Layout,
};
use tokio::time::{Instant, sleep, timeout};

use super::{
    NAME, failover,
    plan::pool_size,
    process::{Call, Stage},
    story::Member,
};
use crate::Promise;

const LIMIT: Duration = Duration::from_secs(2);
/// How long a jump forward must last, at the most, before IDs follow it.
const JUMP: Duration = Duration::from_secs(5);
const RETRY_DELAY: Duration = Duration::from_millis(50);
/// This long after its last heartbeat, a dead node is known to be dead.
const SETTLING: Duration = Duration::from_secs(30);
const MOST_WAITS: usize = 5;

pub async fn check(stage: &Stage, fleet: &[Member]) {
    let database = &stage.world.database;
    let mut waiting = unrecovered(stage, fleet, |it| reasons_on_healing(stage, fleet, it)).await;
    // A fail-over that nobody had noticed starts its recovery, and that one's lead, only now.
    for _ in 0..MOST_WAITS {
        waiting.retain(|member| lasting_reasons(stage, fleet, member).is_empty());
        let Some(layout) = stage.definition.layout().filter(|_| !waiting.is_empty()) else {
            return;
        };
        stage.reach("recovery-waited-for-a-stated-reason");
        database.late_requests_landed().await;
        // A heartbeat that a fast clock stamped looks fresh when its time comes.
        let ahead_ms =
            history_ms(stage, layout).max(database.last_heartbeat_ms()) - stage.world.now_ms();
        stage.world.suspend_for(Duration::from_millis(ahead_ms.max(0) as u64) + SETTLING);
        stage.tell(format_args!("all history has passed"));
        let generation = database.record("generation");
        let reasons = |member: &Member| {
            if database.record("generation") == generation {
                lasting_reasons(stage, fleet, member)
            } else {
                reasons_on_healing(stage, fleet, member)
            }
        };
        waiting = unrecovered(stage, waiting, reasons).await;
        if database.record("generation") == generation {
            return;
        }
    }
    stage.fail(Promise::Recovery, "recoveries go on without end".to_owned());
}

/// Those of `members` that do not issue in time.
async fn unrecovered<'a>(
    stage: &Stage,
    members: impl IntoIterator<Item = &'a Member>,
    reasons: impl Fn(&Member) -> Vec<ErrorKind>,
) -> Vec<&'a Member> {
    let check =
        async |member| (!recovers(stage, member, || reasons(member)).await).then_some(member);
    join_all(members.into_iter().map(check)).await.into_iter().flatten().collect()
}

/// Whether the node issues in time. If not, it fails the seed unless one of `reasons` applies.
async fn recovers(stage: &Stage, member: &Member, reasons: impl Fn() -> Vec<ErrorKind>) -> bool {
    let (healed_at, mut true_reasons) = (Instant::now(), reasons());
    let issued = || member.process().map(|it| it.node.health(NAME).issued);
    let issued_before = issued();
    if timeout(LIMIT, first_id(member)).await.is_ok() {
        if true_reasons.is_empty() {
            let slowest = &mut stage.outcome.lock().slowest_recovery;
            *slowest = healed_at.elapsed().max(*slowest);
        }
        return true;
    }
    true_reasons.extend(reasons());
    // The first grant after a recovery waits for the next tick. A node that remembers a generation
    // which was lost can also start another recovery, which the others then have to follow.
    let recovered_ms = stage.world.database.record("generation")["started_ms"].as_i64();
    if recovered_ms.is_some_and(|ms| stage.world.now_ms() - ms <= 2 * LIMIT.as_millis() as i64) {
        stage.reach("recovery-waited-for-a-new-generation");
        if timeout(LIMIT, first_id(member)).await.is_ok() {
            return true;
        }
    }
    if is_confirming_a_jump(stage, member) {
        stage.reach("recovery-waited-for-a-jump-to-last");
        if timeout(JUMP, first_id(member)).await.is_ok() {
            return true;
        }
    }
    true_reasons.extend(reasons());
    // A process that is still starting has not said why.
    let refusal = match member.process() {
        Some(process) => process.call(Call::Try).await.err(),
        None => None,
    };
    let tick = stage.definition.layout().map(Layout::tick);
    let is_true = match &refusal {
        _ if has_run_out(stage) => true,
        // Callers who were waiting already may take every ID of a slow layout.
        Some(refusal)
            if refusal.kind() == ErrorKind::WouldBlock
                && issued_before.is_some()
                && issued() > issued_before =>
        {
            true
        }
        // A node for which no slot is left may meet a stale word on the clock before it learns that.
        Some(refusal)
            if refusal.kind() == ErrorKind::ClockBehind
                && true_reasons.contains(&ErrorKind::WorkerUnavailable)
                && member.process().is_some_and(|it| it.node.health(NAME).workers.is_empty()) =>
        {
            true
        }
        Some(refusal) if refusal.kind() != ErrorKind::WouldBlock => {
            true_reasons.contains(&refusal.kind())
        }
        // A full tick is no fault, and a tick can last a second.
        Some(refusal) if refusal.retry_after().is_some_and(|wait| Some(wait) <= tick) => true,
        _ => !true_reasons.is_empty(),
    };
    if !is_true {
        let seen = format!("node {} has no ID after 2 s: {refusal:?}", member.index);
        stage.fail(Promise::Recovery, seen);
    }
    false
}

/// To a node that never had the right time, a correction is a jump forward like any other.
fn is_confirming_a_jump(stage: &Stage, member: &Member) -> bool {
    let events = member.node().map(|node| node.mint.snapshot().events).unwrap_or_default();
    let last = events.iter().rfind(|it| [ClockJumpHeld, ClockJumpFollowed].contains(&it.kind));
    // Taking the snapshot reads the clock, which may itself be what ends the hold.
    last.is_some_and(|it| it.kind == ClockJumpHeld || it.unix_ms == stage.world.now_ms())
}

async fn first_id(member: &Member) {
    loop {
        if let Some(process) = member.process() {
            process.tick();
            if process.call(Call::Wait).await.is_ok() {
                return;
            }
        }
        sleep(RETRY_DELAY).await;
    }
}

fn reasons_on_healing(stage: &Stage, fleet: &[Member], member: &Member) -> Vec<ErrorKind> {
    let mut reasons = lasting_reasons(stage, fleet, member);
    let Some(layout) = stage.definition.layout() else { return reasons };
    let slots = stage.world.database.slots(NAME);
    let held = slots.iter().filter(|slot| slot.holder.is_some()).count() as u64;
    let role = &member.role;
    if held + role.worker_count > pool_size(&stage.definition) || (role.is_pinned && held > 0) {
        reasons.push(ErrorKind::WorkerUnavailable);
    }
    if history_ms(stage, layout) > stage.world.now_ms() + role.max_lead.as_millis() as i64 {
        reasons.push(ErrorKind::ClockBehind);
    }
    reasons
}

fn lasting_reasons(stage: &Stage, fleet: &[Member], member: &Member) -> Vec<ErrorKind> {
    let wanted: u64 = fleet.iter().map(|member| member.role.worker_count).sum();
    let is_crowded =
        wanted > pool_size(&stage.definition) || (member.role.is_pinned && fleet.len() > 1);
    let reasons = [
        has_run_out(stage).then_some(ErrorKind::Exhausted),
        is_crowded.then_some(ErrorKind::WorkerUnavailable),
    ];
    reasons.into_iter().flatten().collect()
}

fn has_run_out(stage: &Stage) -> bool {
    let (definition, database) = (&stage.definition, &stage.world.database);
    let ids_reserved = database.counter(&format!("ids/{NAME}"));
    let Some(layout) = definition.layout() else {
        return ids_reserved >= Some(definition.last_id().as_i64());
    };
    let workers_spent = database.counter(&format!("workers/{NAME}"));
    workers_spent >= Some(pool_size(definition) as i64 - 1)
        || ids_reserved >= Some((layout.ticks() * layout.ids_per_tick() - 1) as i64)
        || history_ms(stage, layout).max(stage.world.now_ms()) >= layout.end_ms()
}

/// The latest time that any slot, floor or ID has reached.
fn history_ms(stage: &Stage, layout: &Layout) -> i64 {
    let floor = stage.floors.lock().0.map(|floor| layout.decode(floor).tick() + 1);
    let slots = stage.world.database.slots(NAME);
    let until = slots.iter().map(|slot| slot.until).chain(floor).max().unwrap_or(0);
    let recovery_floor_ms =
        failover::floor_ms(&stage.world.database) + 2 * layout.tick().as_millis() as i64;
    layout.unix_ms_of(until).max(recovery_floor_ms).max(*stage.latest_ms.lock())
}
