//! Leaf's tags are any text, and a namespace's name is not.

use std::borrow::Cow;

use snowmint_core::check_name;

const ESCAPED: &str = "hex:";

/// The namespace for a tag: the tag itself if it can be, or else `hex:` and its UTF-8 bytes.
pub fn namespace_of(tag: &str) -> Option<Cow<'_, str>> {
    if check_name(tag).is_ok() && !tag.starts_with(ESCAPED) {
        return Some(tag.into());
    }
    let name = format!("{ESCAPED}{}", hex::encode(tag));
    check_name(&name).is_ok().then_some(name.into())
}

/// The tag for a namespace. No two names have the same.
pub fn tag_of(name: &str) -> Option<String> {
    let tag = match name.strip_prefix(ESCAPED) {
        Some(digits) => String::from_utf8(hex::decode(digits).ok()?).ok()?,
        None => name.to_owned(),
    };
    (namespace_of(&tag)? == name).then_some(tag)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tag_has_one_name_and_each_name_one_tag() {
        for (tag, name) in [("pay.v2", "pay.v2"), ("a b", "hex:612062"), ("hex:", "hex:6865783a")] {
            assert_eq!(namespace_of(tag).unwrap(), name);
            assert_eq!(tag_of(name).unwrap(), tag);
        }
        assert_eq!([tag_of("hex:61"), tag_of("hex:5F"), tag_of("hex:ff")], [None, None, None]);
        assert_eq!(namespace_of(&"订".repeat(21)), None);
    }
}
