/// Which of Leaf's two modes are served.
#[derive(Clone, Copy, Debug)]
pub struct LeafModes {
    /// `/api/segment/get/{key}`, `/cache` and `/db`.
    pub segment: bool,
    /// `/api/snowflake/get/{key}`.
    pub snowflake: bool,
}

impl LeafModes {
    /// The namespace behind `/api/snowflake/get/{key}`, whatever the key.
    pub const SNOWFLAKE: &str = crate::entry::LEAF_SNOWFLAKE;
}
