//! The real binary, run as a user runs it.
#![cfg(unix)]

mod apply;
mod audit;
mod decode;
mod help;
mod input;
mod namespaces;
mod next;
mod planning;
mod public;
mod recovery;
mod serials;
mod serve;
mod settings;
mod support;
mod unreadable;
