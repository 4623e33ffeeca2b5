//! Tests of the rules beside this folder, a file for each.

mod clock;
mod generation;
mod notice;
mod ring;
mod segment;
mod serial;
