//! What `check` reports.

use serde::Serialize;

/// One thing that a check looked at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// How much it matters.
    pub severity: Severity,
    /// What was looked at, such as `fsync`.
    pub subject: String,
    /// What was seen.
    pub seen: String,
    /// What to do, unless all is well.
    pub repair: Option<String>,
}

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Severity {
    /// All is well.
    Ok,
    /// It works today, but needs attention.
    Warning,
    /// IDs cannot be issued, or a crash could repeat them.
    Failure,
}

impl Finding {
    pub(crate) fn ok(subject: impl Into<String>, seen: impl Into<String>) -> Self {
        Self { severity: Severity::Ok, subject: subject.into(), seen: seen.into(), repair: None }
    }

    /// Turns this into a problem with its repair.
    #[must_use]
    pub(crate) fn flag(self, severity: Severity, repair: impl Into<String>) -> Self {
        Self { severity, repair: Some(repair.into()), ..self }
    }

    /// Logs a failure as an error, and a warning as one.
    pub(crate) fn log(&self) {
        let Self { severity, subject, seen, repair: Some(repair) } = self else { return };
        // A refusal ends in its own repair.
        let repair = if repair == "do as it says" { String::new() } else { format!("; {repair}") };
        match severity {
            Severity::Failure => tracing::error!("{subject}: {seen}{repair}"),
            _ => tracing::warn!("{subject}: {seen}{repair}"),
        }
    }

    /// [`flag`](Self::flag), if `is_wrong`.
    #[must_use]
    pub(crate) fn flag_if(
        self,
        is_wrong: bool,
        severity: Severity,
        repair: impl Into<String>,
    ) -> Self {
        if is_wrong { self.flag(severity, repair) } else { self }
    }
}
