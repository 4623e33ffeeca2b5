//! Hears the server's warnings, which sqlx gives only to `tracing`.

use std::{cell::Cell, fmt::Debug, sync::LazyLock};

use tracing::{
    Dispatch, Event, Level, Metadata, Subscriber, dispatcher,
    field::Field,
    level_filters::{LevelFilter, STATIC_MAX_LEVEL},
    span,
};

/// With one of `tracing`'s `max_level_…` features, a program can compile sqlx's report away.
pub(super) fn are_audible() -> bool {
    STATIC_MAX_LEVEL >= LevelFilter::WARN
}

/// Runs `work`, and returns the last warning that a connection read meanwhile on this thread.
pub(super) fn during<T>(work: impl FnOnce() -> T) -> (T, Option<String>) {
    // While there is only one subscriber, `tracing` lets whichever thread first reaches an event
    // decide for good whether it is wanted. One without a subscriber would turn it off.
    static LISTENERS: LazyLock<[Dispatch; 2]> =
        LazyLock::new(|| [Dispatch::new(Listener), Dispatch::new(Listener)]);

    (dispatcher::with_default(&LISTENERS[0], work), HEARD.take())
}

thread_local! {
    static HEARD: Cell<Option<String>> = const { Cell::new(None) };
}

struct Listener;

impl Subscriber for Listener {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "sqlx::postgres::notice" && *metadata.level() <= Level::WARN
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::WARN)
    }

    fn event(&self, event: &Event<'_>) {
        let mut words = String::new();
        event.record(&mut |_: &Field, value: &dyn Debug| words = format!("{value:?}"));
        HEARD.set(Some(words));
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}
