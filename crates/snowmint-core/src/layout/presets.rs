//! The named layouts: Snowmint's own, then those of other systems.

/// 2026-01-01T00:00:00Z.
pub(super) const DEFAULT_EPOCH_MS: i64 = 1_767_225_600_000;
const TWITTER_EPOCH_MS: i64 = 1_288_834_974_657;

pub(super) struct Preset {
    pub name: &'static str,
    pub fields: &'static [(&'static str, u32)],
    pub tick_ms: i64,
    pub epoch_ms: i64,
}

const fn preset(
    name: &'static str,
    fields: &'static [(&'static str, u32)],
    tick_ms: i64,
    epoch_ms: i64,
) -> Preset {
    Preset { name, fields, tick_ms, epoch_ms }
}

const CLASSIC: &[(&str, u32)] = &[("time", 41), ("worker", 10), ("sequence", 12)];
const SONYFLAKE: &[(&str, u32)] = &[("time", 39), ("sequence", 8), ("worker", 16)];

pub(super) const STANDARD: Preset = preset("standard", CLASSIC, 1, DEFAULT_EPOCH_MS);

#[rustfmt::skip]
pub(super) const PRESETS: &[Preset] = &[
    STANDARD,
    preset("many-workers", &[("time", 39), ("worker", 16), ("sequence", 8)], 1, DEFAULT_EPOCH_MS),
    preset("high-throughput", &[("time", 41), ("worker", 5), ("sequence", 17)], 1, DEFAULT_EPOCH_MS),
    preset("js", &[("time", 31), ("worker", 10), ("sequence", 12)], 1000, DEFAULT_EPOCH_MS),
    preset("containers", &[("time", 31), ("worker", 19), ("sequence", 13)], 1000, DEFAULT_EPOCH_MS),
    preset("twitter", &[("time", 41), ("datacenter", 5), ("worker", 5), ("sequence", 12)], 1, TWITTER_EPOCH_MS),
    preset("leaf", CLASSIC, 1, TWITTER_EPOCH_MS),
    preset("uidgenerator", &[("time", 28), ("worker", 22), ("sequence", 13)], 1000, 1_463_673_600_000),
    preset("uidgenerator-29", &[("time", 29), ("worker", 21), ("sequence", 13)], 1000, 1_474_300_800_000),
    preset("sonyflake", SONYFLAKE, 10, 1_409_529_600_000),
    preset("sonyflake-2", SONYFLAKE, 10, 1_735_689_600_000),
    preset("discord", &[("time", 42), ("worker", 5), ("process", 5), ("sequence", 12)], 1, 1_420_070_400_000),
    preset("instagram", &[("time", 41), ("shard", 13), ("sequence", 10)], 1, 1_314_220_021_721),
    preset("mastodon", &[("time", 48), ("sequence", 16)], 1, 0),
    preset("shardingsphere", CLASSIC, 1, 1_477_958_400_000),
    preset("tsid", &[("time", 42), ("worker", 10), ("sequence", 12)], 1, 1_577_836_800_000),
    preset("cosid", CLASSIC, 1, 1_577_203_200_000),
    preset("seata", &[("worker", 10), ("time", 41), ("sequence", 12)], 1, 1_588_435_200_000),
];
