//! All that only Snowmint's own crates need: the server, the command, the other languages' packages,
//! the simulator and the tests.
//! None of it is promised.
//!
//! The traits' methods are documented where they are defined, as methods private to this crate.

use std::{
    ops::{Range, RangeInclusive},
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

use snowmint_core::expose;
pub use snowmint_core::{
    __private::*, KindOption, Origin, check_name, creation, error, refuse, request, rules::Reading,
    time,
};

#[cfg(feature = "__authorize")]
pub use crate::authorize::{Denial, RemoteCaller};
use crate::{
    Compliance, Definition, Finding, Generator, Id, Listing, Mint, PublicCodec, Result, Routed,
    Serials, Settings, Severity, Shards, Snapshot, Status, StoreHealth, Unreadable,
};
pub use crate::{fleet::Fleet, page::Page, settings::SettingInfo};

/// For the packages of other languages, which open again what a child has inherited.
pub mod fork {
    pub use crate::fork::{generation, watch};
}

/// What a node asks of its machine, which tests replace.
pub mod host {
    pub use crate::host::{Host, SystemHost};
}

/// Leaf's and UidGenerator's tables, for the command's `import` and the server's Leaf routes.
pub mod interop {
    pub use crate::interop::{
        Import, LeafModes, Progress, Row, Step, jdbc, namespace_of, table_url, tag_of,
    };
}

/// The stores, for tests that open one directly or wrap one in faults.
pub mod store {
    pub use crate::store::{
        Addition, Fault, FaultKind, Fence, Lineage, MAX_READ, MemoryStore, Opening, Outcomes,
        Record, Rewrite, ServerUrl, Store, open, schema,
    };

    #[cfg(feature = "sqlite")]
    pub use crate::store::HAS_OTHER_SQLITE;

    /// The wire format of the remote store.
    #[cfg(feature = "remote")]
    pub mod remote {
        pub use crate::store::remote::{Call, Operation, ROUTE, Reply};
    }
}

expose!(FindingExt for Finding {
    fn ok(subject: impl Into<String>, seen: impl Into<String>) -> Self;
    fn flag_if(self: Self, is_wrong: bool, severity: Severity, repair: impl Into<String>) -> Self;
    fn log(self: &Self);
});

expose!(GeneratorExt for Generator {
    fn consecutive_async(self: &Self, count: u64) -> impl Future<Output = Result<Id>> + Send;
    fn is_deleted(self: &Self) -> bool;
    fn max_batch(self: &Self) -> u64;
    fn window(self: &Self) -> ([&AtomicU64; 3], u64);
    fn try_redeem(self: &Self, ticket: u64) -> Result<Id>;
});

expose!(MintExt for Mint {
    fn open_threaded(
        store: impl Future<Output = Result<Arc<dyn store::Store>>> + Send + 'static,
        host: Arc<dyn host::Host>,
        settings: Settings
    ) -> impl Future<Output = Result<Self>> + Send;
    fn open_embedded(
        store: Arc<dyn store::Store>,
        host: Arc<dyn host::Host>,
        settings: Settings
    ) -> impl Future<Output = Result<Self>> + Send;
    fn tick(self: &Self);
    fn check_store(self: &Self) -> impl Future<Output = Result<Vec<Finding>>> + Send;
    fn check_namespaces(self: &Self) -> impl Future<Output = Result<Vec<Finding>>> + Send;
    fn store(self: &Self) -> Arc<dyn store::Store>;
    fn move_to(self: &Self, url: &str, is_confirmed: bool) -> Result<Vec<String>>;
    fn max_wait(self: &Self, name: &str) -> Duration;
    fn known_codec(self: &Self, name: &str) -> Result<Option<PublicCodec>>;
    fn reserve_serials(self: &Self, name: &str, scope: &str, count: u64) -> Result<Range<u64>>;
    fn advance_scopes(
        self: &Self, name: &str, texts: Vec<String>
    ) -> impl Future<Output = Result<Compliance>> + Send;
    fn scope_status(
        self: &Self, name: &str, scope: &str
    ) -> impl Future<Output = Result<(Option<String>, u64)>> + Send;
    fn admit_scope(
        self: &Self, name: &str, scope: &str, id: &str, limit: u64
    ) -> impl Future<Output = Result<bool>> + Send;
    fn check_may_create(self: &Self, name: &str, definition: Definition) -> Result<Definition>;
    fn follow(self: &Self, name: &str) -> Result<()>;
    fn floor(self: &Self, name: &str) -> Result<u64>;
    fn start_timeout(self: &Self) -> Duration;
    fn fleet(self: &Self) -> impl Future<Output = Result<Fleet>> + Send;
    fn names(self: &Self) -> impl Future<Output = Result<Vec<String>>> + Send;
    fn list_of(self: &Self, names: Vec<String>) -> impl Future<Output = Result<Listing>> + Send;
    fn status_of(
        self: &Self,
        names: Vec<String>
    ) -> impl Future<Output = Result<(Vec<Status>, Vec<Unreadable>)>> + Send;
    fn snapshot_of_sample(self: &Self) -> Snapshot;
    fn snapshot_of_some(self: &Self, first: usize, names: &[String]) -> Snapshot;
    fn snapshot_of_page(
        self: &Self,
        page: &Page,
        is_visible: &dyn Fn(&str) -> bool
    ) -> (Snapshot, Option<String>);
    fn store_health(self: &Self) -> StoreHealth;
    fn reserve(self: &Self, name: &str, count: u64) -> Result<RangeInclusive<u64>>;
    fn reserve_async(
        self: &Self,
        name: &str,
        count: u64
    ) -> impl Future<Output = Result<RangeInclusive<u64>>> + Send;
    fn table_rows(self: &Self) -> impl Future<Output = Result<Option<Vec<interop::Row>>>> + Send;
    fn ranges_in_hand(self: &Self, name: &str) -> Option<Vec<(Range<u64>, u64)>>;
    #[cfg(feature = "__authorize")]
    fn serve_remote(
        self: &Self,
        caller: RemoteCaller,
        call: store::remote::Call
    ) -> impl Future<Output = Result<store::remote::Reply<serde_json::Value>, Denial>> + Send;
});

expose!(RoutedExt for Routed {
    fn check_count(shards: &Shards) -> Result<()>;
});

expose!(SerialsExt for Serials {
    fn is_deleted(self: &Self) -> bool;
    fn next_integers(
        self: &Self, scope: &str, count: usize
    ) -> impl Future<Output = Result<Vec<i64>>> + Send;
});

expose!(SettingsExt for Settings {
    fn table() -> &'static [SettingInfo];
    fn storeless(self: Self) -> Self;
    fn on_existing_store(self: Self) -> Self;
});
