//! How a Snowflake ID's bits are shared out among time, worker and sequence.

mod bounds;
mod decoded;
mod parse;
mod presets;

use std::{fmt, sync::Arc, time::Duration};

pub use bounds::Bounds;
pub(crate) use bounds::MAX_AHEAD_MS;
pub use decoded::Decoded;
use presets::{PRESETS, Preset};

use crate::{
    Id, Result, refuse,
    time::{show_duration, show_time},
};

const TIME: &str = "time";
const SEQUENCE: &str = "sequence";
const MAX_TICK_MS: u128 = 86_400_000;
/// The last millisecond of the year 9999.
const MAX_EPOCH_MS: i64 = 253_402_300_799_999;

/// The order and widths of an ID's fields, the length of a tick, and the epoch.
///
/// Parse one from a preset's name or from its fields, the most significant first. A custom layout
/// has ticks of 1 ms from 2026-01-01 unless told otherwise.
///
/// ```
/// # use snowmint_core::Layout;
/// let layout: Layout = "time:41,worker:10,sequence:12".parse()?;
/// let id = layout.compose(42, 5, 2)?;
/// assert_eq!(id.as_u64(), 176_181_250);
/// assert_eq!(layout.decode(id).worker(), 5);
/// # Ok::<(), snowmint_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    fields: Arc<[Field]>,
    time: BitSpan,
    sequence: BitSpan,
    tick_ms: i64,
    epoch_ms: i64,
}

/// One named run of bits in a [`Layout`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    name: String,
    span: BitSpan,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct BitSpan {
    shift: u32,
    bits: u32,
    is_highest: bool,
}

impl BitSpan {
    /// The highest field takes any bits above the layout, so that decoding loses nothing.
    fn read(self, value: u64) -> u64 {
        let value = value >> self.shift;
        if self.is_highest { value } else { value & ((1 << self.bits) - 1) }
    }

    /// The width that leaves the sign bit clear.
    fn usable_bits(self) -> u32 {
        self.bits.min(63 - self.shift)
    }
}

impl Field {
    /// `time`, `sequence`, or the name of a part of the worker's identity.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The field's width.
    pub fn bits(&self) -> u32 {
        self.span.bits
    }

    /// How many bits lie below the field.
    pub fn shift(&self) -> u32 {
        self.span.shift
    }
}

impl Layout {
    /// The default: 41 bits of milliseconds from 2026, 1,024 workers and 4,096 IDs a tick.
    pub fn standard() -> Self {
        Self::from_preset(&presets::STANDARD)
    }

    /// Every preset with its name, `standard` first.
    pub fn presets() -> impl Iterator<Item = (&'static str, Self)> {
        PRESETS.iter().map(|preset| (preset.name, Self::from_preset(preset)))
    }

    fn from_preset(preset: &Preset) -> Self {
        Self::assemble(preset.fields, preset.tick_ms, preset.epoch_ms)
    }

    fn assemble(widths: &[(&str, u32)], tick_ms: i64, epoch_ms: i64) -> Self {
        let mut shift: u32 = widths.iter().map(|&(_, bits)| bits).sum();
        let place = |(index, &(name, bits)): (usize, &(&str, u32))| {
            shift -= bits;
            Field { name: name.to_owned(), span: BitSpan { shift, bits, is_highest: index == 0 } }
        };
        let fields: Arc<[Field]> = widths.iter().enumerate().map(place).collect();
        let span =
            |name| fields.iter().find(|f| f.name == name).map(|f| f.span).unwrap_or_default();
        Self { time: span(TIME), sequence: span(SEQUENCE), fields, tick_ms, epoch_ms }
    }

    /// The same fields with another tick: a whole number of milliseconds, up to a day.
    pub fn with_tick(self, tick: Duration) -> Result<Self> {
        if !(1..=MAX_TICK_MS).contains(&tick.as_millis())
            || !tick.subsec_nanos().is_multiple_of(1_000_000)
        {
            refuse!(
                InvalidInput,
                "a tick of {tick:?} cannot be used; choose whole milliseconds from 1ms to 24h"
            );
        }
        Ok(Self { tick_ms: tick.as_millis() as i64, ..self })
    }

    /// The same fields, counted from another epoch.
    pub fn with_epoch_ms(self, unix_ms: i64) -> Result<Self> {
        if !(0..=MAX_EPOCH_MS).contains(&unix_ms) {
            refuse!(
                InvalidInput,
                "an epoch of {} cannot be used; choose one in the years 1970 to 9999",
                show_time(unix_ms)
            );
        }
        Ok(Self { epoch_ms: unix_ms, ..self })
    }

    /// The preset that this layout equals, if any.
    pub fn preset_name(&self) -> Option<&'static str> {
        let widths = || self.fields.iter().map(|field| (field.name(), field.bits()));
        let matches = |preset: &&Preset| {
            (preset.tick_ms, preset.epoch_ms) == (self.tick_ms, self.epoch_ms)
                && widths().eq(preset.fields.iter().copied())
        };
        PRESETS.iter().find(matches).map(|preset| preset.name)
    }

    /// The fields, the most significant first.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The fields as they are typed: `time:41,worker:10,sequence:12`.
    pub fn field_list(&self) -> String {
        let fields = self.fields.iter().map(|field| format!("{}:{}", field.name, field.bits()));
        fields.collect::<Vec<_>>().join(",")
    }

    /// The length of a tick.
    pub fn tick(&self) -> Duration {
        Duration::from_millis(self.tick_ms as u64)
    }

    /// The start of tick 0, in Unix milliseconds.
    pub fn epoch_ms(&self) -> i64 {
        self.epoch_ms
    }

    /// When the layout runs out, in Unix milliseconds.
    pub fn end_ms(&self) -> i64 {
        self.unix_ms_of(self.ticks())
    }

    /// How many ticks fit before an ID would pass 2^63 − 1.
    pub fn ticks(&self) -> u64 {
        1 << self.time.usable_bits()
    }

    /// How many worker identities there are.
    pub fn workers(&self) -> u64 {
        1 << self.worker_fields().map(|field| field.span.usable_bits()).sum::<u32>()
    }

    /// How many IDs one worker can issue in one tick.
    pub fn ids_per_tick(&self) -> u64 {
        1 << self.sequence.bits
    }

    /// Packs a tick, a worker identity and a sequence number, refusing any that does not fit.
    pub fn compose(&self, tick: u64, worker: u64, sequence: u64) -> Result<Id> {
        self.check_fits("tick", tick, self.ticks(), "time")?;
        self.check_fits("worker", worker, self.workers(), "worker")?;
        self.check_fits("sequence", sequence, self.ids_per_tick(), "sequence")?;
        let value = tick << self.time.shift | sequence << self.sequence.shift;
        Id::try_from(value | self.worker_bits(worker))
    }

    /// The part of an ID that says its worker.
    pub(crate) fn worker_bits(&self, worker: u64) -> u64 {
        let (mut value, mut rest) = (0, worker);
        for field in self.worker_fields().rev() {
            value |= (rest & ((1 << field.bits()) - 1)) << field.shift();
            rest >>= field.bits();
        }
        value
    }

    pub(crate) fn tick_shift(&self) -> u32 {
        self.time.shift
    }

    /// Splits any `u64` into its fields.
    pub fn decode(&self, id: impl Into<u64>) -> Decoded<'_> {
        Decoded { layout: self, value: id.into(), is_fallback: false }
    }

    /// Refuses a layout that can issue nothing at `unix_ms`.
    pub(crate) fn check_covers(&self, unix_ms: i64) -> Result<()> {
        if unix_ms < self.epoch_ms {
            refuse!(
                InvalidInput,
                "layout `{self}` starts in the future, at {}, and the clock reads {}; \
                 choose an earlier epoch, or correct the clock",
                show_time(self.epoch_ms),
                show_time(unix_ms)
            );
        }
        if unix_ms >= self.end_ms() { Err(self.ran_out()) } else { Ok(()) }
    }

    pub(crate) fn ran_out(&self) -> crate::Error {
        crate::error!(
            Exhausted,
            "layout `{self}` ran out at {}; create a namespace with a later epoch, more time bits \
             or a longer tick",
            show_time(self.end_ms())
        )
    }

    pub(crate) fn check_fits(&self, what: &str, value: u64, count: u64, field: &str) -> Result<()> {
        if value >= count {
            refuse!(
                InvalidInput,
                "{what} {value} does not fit layout `{self}` (0 to {}); choose a lower one, or a \
                 layout with more {field} bits",
                count.saturating_sub(1)
            );
        }
        Ok(())
    }

    /// The fields that together are the worker's identity.
    pub(crate) fn worker_fields(&self) -> impl DoubleEndedIterator<Item = &Field> {
        self.fields.iter().filter(|field| field.name != TIME && field.name != SEQUENCE)
    }

    /// Whether the order is time, worker, sequence, so that a higher worker means a higher ID.
    pub(crate) fn is_time_worker_sequence(&self) -> bool {
        self.time.is_highest && self.sequence.shift == 0
    }

    /// The difference between two neighbouring IDs of one worker and tick.
    pub(crate) fn stride(&self) -> u64 {
        1 << self.sequence.shift
    }

    /// The start of `tick`, in Unix milliseconds.
    pub(crate) fn unix_ms_of(&self, tick: u64) -> i64 {
        let tick = i64::try_from(tick).unwrap_or(i64::MAX);
        tick.saturating_mul(self.tick_ms).saturating_add(self.epoch_ms)
    }

    /// The start of `tick`, in Unix microseconds, capped so that sums cannot overflow.
    pub(crate) fn unix_us_of(&self, tick: u64) -> i64 {
        self.unix_ms_of(tick).min(1 << 50) * 1000
    }

    /// The tick that holds a time in Unix microseconds, or 0 before the epoch.
    pub(crate) fn tick_at(&self, unix_us: i64) -> u64 {
        ((unix_us / 1000 - self.epoch_ms).max(0) / self.tick_ms) as u64
    }

    pub(crate) fn tick_us(&self) -> i64 {
        self.tick_ms * 1000
    }
}

impl Default for Layout {
    fn default() -> Self {
        Self::standard()
    }
}

/// The preset's name, or else the fields, tick and epoch.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.preset_name() {
            return f.write_str(name);
        }
        let (tick, epoch) = (show_duration(self.tick()), show_time(self.epoch_ms));
        write!(f, "{} in {tick} ticks from {epoch}", self.field_list())
    }
}
