//! Who is asking, and the words for what they may not do.

use snowmint_core::{Error, check_name};

use super::Authorized;

/// The holder of a token, who uses a server's store as its own.
pub struct RemoteCaller {
    /// The token's name, for people.
    pub name: String,
    /// Stands for the name in the store: letters and digits, the same on every server.
    pub id: String,
    /// Whether the token covers a namespace.
    pub coverage: Box<dyn Fn(&str) -> bool + Send + Sync>,
    /// Whether it may hold grants and ranges.
    pub may_reserve: bool,
    /// Whether it may create and change namespaces.
    pub may_administer: bool,
    /// How many slots all of the token's live nodes may hold together.
    pub max_slots: Option<u64>,
    /// How many scopes of serials it may make.
    pub max_scopes: Option<u64>,
}

/// Why a caller's call was not carried out.
pub enum Denial {
    /// The token does not allow it.
    Forbidden(String),
    /// The call is wrong, or the store failed.
    Failed(Error),
}

impl From<Error> for Denial {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Denial {
    pub(super) fn of_key(key: &str) -> Self {
        let seen: String = key.chars().take(200).collect();
        Self::Forbidden(format!(
            "no remote node may do that to {seen:?}; if the caller is newer, upgrade this server"
        ))
    }
}

impl RemoteCaller {
    pub(super) fn covers(&self, namespace: &str) -> bool {
        (self.coverage)(namespace)
    }

    /// Only a pattern that matches every name matches the empty one.
    pub(super) fn covers_all(&self) -> bool {
        self.covers("")
    }

    pub(super) fn check_covers(&self, namespace: &str) -> Authorized<()> {
        check_name(namespace)?;
        self.check(self.covers(namespace), || {
            format!("does not cover namespace `{namespace}`; add it to the token's `namespaces`")
        })
    }

    pub(super) fn check_may_enter(&self) -> Authorized<()> {
        if self.may_administer { Ok(()) } else { self.check_may_reserve() }
    }

    pub(super) fn check_may_reserve(&self) -> Authorized<()> {
        self.check(self.may_reserve, || {
            "lacks the `reserve` scope; add it to the token's `scopes`".to_owned()
        })
    }

    pub(super) fn check_may_administer(&self, action: &str) -> Authorized<()> {
        self.check(self.may_administer, || {
            format!("lacks the `admin` scope, and so may not {action}; ask an administrator")
        })
    }

    pub(super) fn check(&self, is_allowed: bool, why_not: impl Fn() -> String) -> Authorized<()> {
        if is_allowed {
            return Ok(());
        }
        Err(Denial::Forbidden(format!("token {:?} {}", self.name, why_not())))
    }
}
