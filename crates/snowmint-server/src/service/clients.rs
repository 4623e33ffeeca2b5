//! Limits on what a client costs by staying, by not reading, or by leaving.

use std::time::Duration;

use snowmint::__private::Form;
use snowmint::{
    __private::{MintExt, error},
    Mint,
};
use tokio::time::{sleep, timeout};

use super::{Count, Service};
use crate::{
    access::Caller,
    id_text,
    limits::{MAX_UNSENT, MAX_UNSENT_OF_TOKEN, UNCOUNTED_BYTES},
    net::{Backlog, Budget, Room},
    refusal::{Answer, Reason, Refusal},
};

const HANG_UP_INTERVAL: Duration = Duration::from_millis(100);

impl Service {
    pub fn connections(&self) -> usize {
        self.max_connections as usize - self.connection_permits.available_permits()
    }

    pub fn too_many_connections(&self) -> Refusal {
        Reason::TooManyConnections.refusal(format!(
            "this node has its limit of {} connections; try another, or raise max-connections",
            self.max_connections
        ))
    }

    /// Room for a reply of `count` IDs, before they are drawn. It waits for up to `client-timeout`.
    pub async fn room_for_ids(
        &self,
        backlog: &Backlog,
        caller: &Caller,
        count: Count,
        form: Form,
    ) -> Answer<Option<Room>> {
        self.room_to_draw(backlog, caller, id_text::room_for(count.get(), form)).await
    }

    pub(super) async fn room_to_draw(
        &self,
        backlog: &Backlog,
        caller: &Caller,
        bytes: usize,
    ) -> Answer<Option<Room>> {
        if let Some(room) = self.try_room(backlog, caller, bytes) {
            return Ok(room);
        }
        let wait = Room::wait(self.budgets(backlog, caller), bytes);
        Box::pin(timeout(self.timeouts.client, wait)).await.map(Some).map_err(|_| no_room())
    }

    /// Room for a reply that is written already, and so cannot wait for any.
    pub fn room_for_reply(
        &self,
        backlog: &Backlog,
        caller: &Caller,
        bytes: usize,
    ) -> Answer<Option<Room>> {
        self.try_room(backlog, caller, bytes).ok_or_else(no_room)
    }

    /// Room for a connection that keeps to a limit of its own.
    pub fn shared_room(&self, caller: &Caller, bytes: usize) -> Answer<Room> {
        Room::now(&self.shared_budgets(caller), bytes).ok_or_else(no_room)
    }

    /// The inner `None` is for a reply that needs no room.
    fn try_room(&self, backlog: &Backlog, caller: &Caller, bytes: usize) -> Option<Option<Room>> {
        if bytes <= UNCOUNTED_BYTES {
            return Some(None);
        }
        let beyond_allowance = || Room::now(&self.budgets(backlog, caller), bytes);
        backlog.within_allowance(bytes).or_else(beyond_allowance).map(Some)
    }

    fn budgets<'a>(&'a self, backlog: &'a Backlog, caller: &'a Caller) -> [Budget<'a>; 3] {
        let [of_token, of_all] = self.shared_budgets(caller);
        [backlog.budget(), of_token, of_all]
    }

    /// No reply takes more of the whole than of its token's part, so it never shuts out others.
    fn shared_budgets<'a>(&'a self, caller: &'a Caller) -> [Budget<'a>; 2] {
        const { assert!(MAX_UNSENT_OF_TOKEN < MAX_UNSENT) };
        [&self.share_of(caller).unsent_bytes, &self.unsent_bytes]
            .map(|it| (it, MAX_UNSENT_OF_TOKEN))
    }

    /// Returns once a request that waits should be given up, since its client has hung up.
    ///
    /// That cannot be told from a client that has closed only its sending side, as `nc` does, and
    /// still reads. So it has its answer, unless the store is failing or connections are scarce.
    pub async fn abandoned(&self, has_hung_up: impl Fn() -> bool) -> Refusal {
        let mut failures_before = None;
        loop {
            sleep(HANG_UP_INTERVAL).await;
            if !has_hung_up() {
                continue;
            }
            let is_failing = self.started().map(Mint::store_health).is_none_or(|store| {
                store.problem.is_some()
                    || *failures_before.get_or_insert(store.failures) < store.failures
            });
            if is_failing || self.connections() > self.max_connections as usize / 2 {
                return Refusal::from(error!(
                    WouldBlock,
                    "the client closed its side while no ID was ready; keep it open to wait longer"
                ));
            }
        }
    }
}

fn no_room() -> Refusal {
    Refusal::from(error!(
        WouldBlock,
        "too many replies are still unread, on this connection, for this token or on this node; \
         read them, and try again"
    ))
}
