//! How a command ends: 0 is success, 1 failure and 2 misuse.

use std::{io, process::ExitCode};

use snowmint::ErrorKind;

use crate::output;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The request made sense, and could not be met.
    Failed(String),
    /// An argument, a setting or the input is wrong.
    Misuse(String),
    /// Whoever reads the output has had enough, as `head` does. That is no fault.
    ClosedPipe,
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let (code, message) = match self {
            Self::Failed(message) => (1, message),
            Self::Misuse(message) => (2, message),
            Self::ClosedPipe => return ExitCode::SUCCESS,
        };
        output::note(format_args!("error: {message}"));
        ExitCode::from(code)
    }

    /// Sorts an error of writing to standard output.
    pub fn of_output(cause: impl Into<io::Error>) -> Self {
        let cause = cause.into();
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Failed(format!("the output could not be written: {cause}")),
        }
    }
}

impl From<snowmint::Error> for Failure {
    fn from(refusal: snowmint::Error) -> Self {
        match refusal.kind() {
            ErrorKind::InvalidInput => Self::Misuse(refusal.to_string()),
            _ => Self::Failed(refusal.to_string()),
        }
    }
}
