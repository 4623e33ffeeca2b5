//! What a namespace may be called.

use crate::{Result, refuse};

const MAX_NAME: usize = 128;

/// The namespace that every store starts with.
pub const DEFAULT_NAMESPACE: &str = "default";

/// Refuses a namespace name that some store could mistake for another, or for syntax.
pub fn check_name(name: &str) -> Result<()> {
    let is_valid = name.len() <= MAX_NAME
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "._:-".contains(c));
    if !is_valid {
        let seen: String = name.chars().take(MAX_NAME + 1).collect();
        refuse!(
            InvalidInput,
            "{seen:?} is not a namespace name; use 1 to {MAX_NAME} letters, digits and `._:-`, \
             starting with a letter or digit"
        );
    }
    Ok(())
}
