//! Turns what the library logs into [`Record`]s in the mail.

use std::{fmt::Debug, sync::Once, time::Instant};

use tracing::{Event, Level, Metadata, Subscriber, field::Field, level_filters::LevelFilter, span};

use crate::mail;

pub struct Record {
    /// `ERROR`, `WARN` or `INFO`.
    pub level: &'static str,
    /// The message, and then its fields, such as the event's code.
    pub text: String,
    pub made_at: Instant,
}

/// The native library has a `tracing` of its own, so this takes nobody's place.
pub(crate) fn start() {
    static START: Once = Once::new();
    START.call_once(|| _ = tracing::subscriber::set_global_default(Forwarder));
}

struct Forwarder;

impl Subscriber for Forwarder {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("snowmint") && *metadata.level() <= Level::INFO
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::INFO)
    }

    fn event(&self, event: &Event<'_>) {
        let (mut text, mut fields) = (String::new(), String::new());
        event.record(&mut |field: &Field, value: &dyn Debug| match field.name() {
            "message" => text = format!("{value:?}"),
            name => fields += &format!(" {name}={value:?}"),
        });
        mail::records().post(Record {
            level: event.metadata().level().as_str(),
            text: text + &fields,
            made_at: Instant::now(),
        });
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}
