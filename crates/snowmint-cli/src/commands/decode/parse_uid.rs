//! The form of UidGenerator's `parseUID`, for scripts that read it.

use std::io::{self, Write};

use jiff::{Timestamp, tz::TimeZone};
use snowmint::Decoded;

/// One line, with the time in this host's zone, since UidGenerator uses the JVM's.
pub fn write(decoded: Decoded, out: &mut impl Write) -> io::Result<()> {
    let (uid, worker, sequence) = (decoded.value(), decoded.worker(), decoded.sequence());
    let time = Timestamp::from_millisecond(decoded.unix_ms())
        .map(|time| {
            time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
        })
        .unwrap_or_default();
    writeln!(
        out,
        r#"{{"UID":"{uid}","timestamp":"{time}","workerId":"{worker}","sequence":"{sequence}"}}"#
    )
}
