//! The methods of public types that only Snowmint's own crates may call. None of it is promised.
//!
//! Each is documented where it is defined, as a method that is private to this crate.

use std::ops::RangeInclusive;

pub use crate::codec::{
    Form, Notation, StoreKey, check_prefix, check_same_prefix, looks_public, unwrap_pasted,
    with_exact_twins,
};
use crate::{
    Contract, Definition, Format, Id, KindOption, Layout, Origin, PublicCodec, Result, Shards,
    rules::EventKind,
};

pub use crate::{
    calendar::Calendar,
    codec::pattern::{Pattern, Template, Unit},
    definition::likely_presets,
    plan::SerialNeeds,
};

/// Declares a trait through which other crates reach a type's crate-private methods.
#[macro_export]
macro_rules! expose {
    ($name:ident for $type:ty {
        $($(#[$attribute:meta])* fn $method:ident($($argument:ident: $of:ty),*) $(-> $result:ty)?;)+
    }) => {
        #[allow(clippy::needless_arbitrary_self_type, missing_docs)]
        pub trait $name: Sized {
            $($(#[$attribute])* fn $method($($argument: $of),*) $(-> $result)?;)+
        }

        #[allow(clippy::needless_arbitrary_self_type)]
        #[deny(unconditional_recursion)]
        impl $name for $type {
            $($(#[$attribute])* #[inline] fn $method($($argument: $of),*) $(-> $result)? {
                Self::$method($($argument),*)
            })+
        }
    };
}

expose!(DefinitionExt for Definition {
    fn calendar(self: &Self) -> Result<Calendar>;
    fn checked(self: Self) -> Result<Self>;
    fn check_can_be_public(self: &Self) -> Result<()>;
    fn check_may_take_prefix(self: &Self, name: &str, prefix: &str) -> Result<()>;
    fn claimable_workers(self: &Self, layout: &Layout) -> RangeInclusive<u64>;
    fn contract_with(self: &Self, worker_count: u64, now_ms: i64) -> Contract;
    fn doubts(self: &Self, value: u64, now_ms: i64) -> Vec<String>;
    fn is_fallback_id(self: &Self, id: impl Into<u64>) -> bool;
    fn layout_of(self: &Self, name: &str) -> Result<&Layout>;
    fn may_be_altered_to(self: &Self, new: &Self) -> bool;
    fn may_become(self: &Self, new: &Self) -> bool;
    fn may_meet_another_generator(self: &Self) -> bool;
    fn origin(self: &Self) -> &Origin;
    fn stated_gap(self: &Self) -> Option<u64>;
    fn step_in_use(self: &Self) -> Option<u64>;
    fn with_pattern(self: Self, pattern: &str) -> Self;
    fn with_stated_gap(self: Self, gap: Option<u64>) -> Self;
    fn takes(self: &Self, option: KindOption) -> bool;
    fn with_origin(self: Self, origin: Origin) -> Self;
    fn with_stated_prefix(self: Self, prefix: Option<String>) -> Self;
});

expose!(EventKindExt for EventKind {
    fn all() -> &'static [Self];
});

expose!(FormatExt for Format {
    fn read(self: Self, text: &[u8]) -> Option<u64>;
});

expose!(IdExt for Id {
    fn from_granted(value: u64) -> Self;
});

expose!(LayoutExt for Layout {
    fn check_covers(self: &Self, unix_ms: i64) -> Result<()>;
    fn default_fallback_gap(self: &Self) -> u64;
    fn stride(self: &Self) -> u64;
    fn unix_ms_of(self: &Self, tick: u64) -> i64;
});

expose!(PublicCodecExt for PublicCodec {
    fn new(prefix: &str, key: [u8; 16]) -> Result<Self>;
});

expose!(ShardsExt for Shards {
    fn nth_chosen(self: &Self, rank: u64) -> u64;
    fn rank(self: &Self, value: u64) -> u64;
    fn select(self: &Self, rank: u64) -> u64;
});
