//! What a namespace is: its kind, and the layout or step of its IDs.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize, Serializer, ser::SerializeMap};

use crate::{Error, Id, Layout, Origin, Result, refuse};

const DEFAULT_STEP: u64 = 10_000;
const DEFAULT_MAX_STEP: u64 = 100_000_000;

/// How a namespace makes its IDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "__openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub enum Kind {
    /// Time, worker and sequence, packed by a [`Layout`].
    Snowflake,
    /// Dense numbers from ranges that each node reserves ahead.
    Segment,
    /// Numbers that rise strictly across all nodes, at one store call a request.
    Counter,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Snowflake => "snowflake",
            Self::Segment => "segment",
            Self::Counter => "counter",
        })
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "snowflake" => Ok(Self::Snowflake),
            "segment" => Ok(Self::Segment),
            "counter" => Ok(Self::Counter),
            _ => refuse!(
                InvalidInput,
                "{text:?} is not a kind; choose snowflake, segment or counter"
            ),
        }
    }
}

/// What a namespace issues. It is kept in the store, so nodes cannot disagree on it.
///
/// ```
/// # use snowmint_core::Definition;
/// let events = Definition::snowflake().with_layout("js".parse()?);
/// let orders = Definition::segment().with_start(1_000_000).with_step(500);
/// # Ok::<(), snowmint_core::Error>(())
/// ```
///
/// An option that does not belong to the kind is refused when the namespace is created.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    kind: Kind,
    layout: Option<Layout>,
    fallback: bool,
    once: bool,
    start: Option<u64>,
    step: Option<u64>,
    max_step: Option<u64>,
    js_safe: bool,
    origin: Origin,
}

impl Definition {
    /// A namespace of `kind`, with its defaults.
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            layout: (kind == Kind::Snowflake).then(Layout::standard),
            fallback: false,
            once: false,
            start: None,
            step: None,
            max_step: None,
            js_safe: false,
            origin: Origin::Own,
        }
    }

    /// Snowflake IDs in the `standard` layout.
    pub fn snowflake() -> Self {
        Self::new(Kind::Snowflake)
    }

    /// Dense numbers from 1, reserved at least 10,000 at a time.
    pub fn segment() -> Self {
        Self::new(Kind::Segment)
    }

    /// Numbers from 1 that rise strictly across all nodes.
    pub fn counter() -> Self {
        Self::new(Kind::Counter)
    }

    /// Snowflake: uses another layout. It can never be changed afterwards.
    #[must_use]
    pub fn with_layout(self, layout: Layout) -> Self {
        Self { layout: Some(layout), ..self }
    }

    /// Snowflake: sets the highest worker aside, for IDs that are issued while the clock is wrong.
    #[must_use]
    pub fn with_fallback(self, fallback: bool) -> Self {
        Self { fallback, ..self }
    }

    /// Snowflake: never uses a worker number twice.
    #[must_use]
    pub fn with_once(self, once: bool) -> Self {
        Self { once, ..self }
    }

    /// Segment and counter: the first ID.
    #[must_use]
    pub fn with_start(self, start: u64) -> Self {
        Self { start: Some(start), ..self }
    }

    /// Segment: the smallest range that a node reserves.
    #[must_use]
    pub fn with_step(self, step: u64) -> Self {
        Self { step: Some(step), ..self }
    }

    /// Segment: the largest range that a node reserves ahead of demand.
    #[must_use]
    pub fn with_max_step(self, max_step: u64) -> Self {
        Self { max_step: Some(max_step), ..self }
    }

    /// Stops at 2^53 − 1, the highest number that JavaScript holds exactly.
    #[must_use]
    pub fn with_js_safe(self, js_safe: bool) -> Self {
        Self { js_safe, ..self }
    }

    #[must_use]
    pub(crate) fn with_origin(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    /// How the IDs are made.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The layout of a Snowflake namespace.
    pub fn layout(&self) -> Option<&Layout> {
        self.layout.as_ref()
    }

    /// Whether the highest worker is set aside for fallback IDs.
    pub fn has_fallback(&self) -> bool {
        self.fallback
    }

    /// Whether each worker number is used only once.
    pub fn is_once(&self) -> bool {
        self.once
    }

    /// Segment and counter: the first ID.
    pub fn start(&self) -> u64 {
        self.start.unwrap_or(1)
    }

    /// Segment: the smallest range that a node reserves.
    pub fn step(&self) -> u64 {
        self.step.unwrap_or(DEFAULT_STEP.min(self.max_step.unwrap_or(u64::MAX)))
    }

    /// Segment: the largest range that a node reserves ahead of demand.
    pub fn max_step(&self) -> u64 {
        self.max_step.unwrap_or(DEFAULT_MAX_STEP.max(self.step.unwrap_or(0)))
    }

    /// Whether no ID can pass 2^53 − 1.
    pub fn is_js_safe(&self) -> bool {
        self.last_id() <= Id::MAX_JS_SAFE
    }

    /// The highest ID that the namespace could ever issue.
    pub fn last_id(&self) -> Id {
        match &self.layout {
            Some(layout) => {
                let bits: u32 = layout.fields().iter().map(|field| field.bits()).sum();
                Id::from_granted((1 << bits.min(63)) - 1)
            }
            None if self.js_safe => Id::MAX_JS_SAFE,
            None => Id::MAX,
        }
    }

    /// Whether `id` was issued by the fallback, and so holds a count rather than a time.
    pub(crate) fn is_fallback_id(&self, id: impl Into<u64>) -> bool {
        let is_highest = |layout: &Layout| layout.decode(id).worker() == layout.workers() - 1;
        self.fallback && self.layout.as_ref().is_some_and(is_highest)
    }

    /// Refuses what could never work, and spells out the defaults so that equal means the same.
    pub(crate) fn checked(self) -> Result<Self> {
        self.check_options_belong()?;
        if let Some(layout) = &self.layout {
            let is_plain = !self.fallback && !self.once && layout.worker_fields().count() == 1;
            if !self.origin.is_own() && !is_plain {
                refuse!(
                    InvalidInput,
                    "a namespace with {} needs a layout with one worker field, and can have \
                     neither fallback nor once",
                    self.origin
                );
            }
            if self.fallback && layout.workers() < 2 {
                refuse!(
                    InvalidInput,
                    "fallback sets one worker aside, and layout `{layout}` has only one; choose a \
                     layout with worker bits"
                );
            }
            if self.js_safe && !self.is_js_safe() {
                refuse!(
                    InvalidInput,
                    "layout `{layout}` passes 2^53 - 1, so it is not js-safe; choose layout `js`, \
                     or another of at most 53 bits"
                );
            }
            return Ok(Self { js_safe: false, ..self });
        }
        let (start, step, max_step) = (self.start(), self.step(), self.max_step());
        let last = self.last_id().as_u64();
        if start > last {
            refuse!(
                InvalidInput,
                "start {start} is past the highest ID, {last}; choose a lower one"
            );
        }
        if step == 0 || step > max_step || max_step > last {
            refuse!(
                InvalidInput,
                "step {step} with max-step {max_step} cannot be used; choose them so that \
                 1 <= step <= max-step <= {last}"
            );
        }
        let sized = |size| (self.kind == Kind::Segment).then_some(size);
        Ok(Self { start: Some(start), step: sized(step), max_step: sized(max_step), ..self })
    }

    fn check_options_belong(&self) -> Result<()> {
        let kind = self.kind;
        let options = [
            ("layout", self.layout.is_some(), kind == Kind::Snowflake),
            ("fallback", self.fallback, kind == Kind::Snowflake),
            ("once", self.once, kind == Kind::Snowflake),
            ("start", self.start.is_some(), kind != Kind::Snowflake),
            ("step", self.step.is_some(), kind == Kind::Segment),
            ("max-step", self.max_step.is_some(), kind == Kind::Segment),
        ];
        match options.iter().find(|&&(_, is_given, belongs)| is_given && !belongs) {
            Some((option, ..)) => refuse!(
                InvalidInput,
                "`{option}` does not apply to a {kind} namespace; leave it out, or choose another kind"
            ),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        match &self.layout {
            Some(layout) => write!(f, ", layout {layout}")?,
            None => write!(f, ", start {}", self.start())?,
        }
        if self.kind == Kind::Segment {
            write!(f, ", step {}, max-step {}", self.step(), self.max_step())?;
        }
        if !self.origin.is_own() {
            write!(f, ", {}", self.origin)?;
        }
        let flags = [("fallback", self.fallback), ("once", self.once), ("js-safe", self.js_safe)];
        flags.iter().filter(|flag| flag.1).try_for_each(|flag| write!(f, ", {}", flag.0))
    }
}

/// For reports: the kind, and the options that belong to it with their defaults spelt out.
impl Serialize for Definition {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("kind", &self.kind)?;
        if let Some(layout) = &self.layout {
            map.serialize_entry("preset", &layout.preset_name())?;
            map.serialize_entry("layout", &layout.field_list())?;
            map.serialize_entry("tick_ms", &(layout.tick().as_millis() as u64))?;
            map.serialize_entry("epoch_ms", &layout.epoch_ms())?;
            map.serialize_entry("fallback", &self.fallback)?;
            map.serialize_entry("once", &self.once)?;
        } else {
            map.serialize_entry("start", &self.start().to_string())?;
        }
        if self.kind == Kind::Segment {
            map.serialize_entry("step", &self.step())?;
            map.serialize_entry("max_step", &self.max_step())?;
        }
        map.serialize_entry("js_safe", &self.is_js_safe())?;
        if !self.origin.is_own() {
            map.serialize_entry("origin", &self.origin.to_string())?;
        }
        map.end()
    }
}
