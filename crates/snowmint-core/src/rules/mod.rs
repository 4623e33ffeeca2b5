/// The wall clock and elapsed time, at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    /// Unix microseconds.
    pub wall_us: i64,
    /// Microseconds from any fixed moment. It never goes back.
    pub elapsed_us: i64,
}
