//! Why a command stopped early. `main` turns that into a message and an exit status.

use std::io;

use snowmint::ErrorKind;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The request made sense, and could not be met.
    Failed(String),
    /// An argument, a setting or the input is wrong.
    Misuse(String),
    /// Whoever reads the output has closed it, as `head` does. That counts as success.
    ClosedPipe,
}

impl Failure {
    /// The failure for an error in writing to standard output.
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

/// Refuses the first of `flags` that was given, since a serial's texts have one form and no shards.
pub fn refuse_for_serials(flags: &[(&str, bool)]) -> Outcome {
    match flags.iter().find(|(_, is_given)| *is_given) {
        Some((flag, _)) => Err(Failure::Misuse(format!(
            "{flag} does not apply to a serial namespace, whose numbers are texts; leave it out"
        ))),
        None => Ok(()),
    }
}
