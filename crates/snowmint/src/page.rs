//! A part of a list of names.

/// Which names to show. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Page {
    /// Only those that start with this.
    pub prefix: String,
    /// Only those that come after this one.
    pub after: Option<String>,
    /// At most this many.
    pub limit: Option<std::num::NonZero<usize>>,
}

impl Page {
    /// Picks from names in order. If more follow, it also gives the next page's `after`.
    pub fn pick<T: AsRef<str>>(
        &self,
        names: impl IntoIterator<Item = T>,
        is_visible: &dyn Fn(&str) -> bool,
    ) -> (Vec<String>, Option<String>) {
        let is_before = |name: &T| {
            name.as_ref() < self.prefix.as_str() || Some(name.as_ref()) <= self.after.as_deref()
        };
        let mut names = (names.into_iter().skip_while(is_before))
            .take_while(|name| name.as_ref().starts_with(&self.prefix))
            .filter(|name| is_visible(name.as_ref()));
        let limit = self.limit.map_or(usize::MAX, usize::from);
        let page: Vec<_> = names.by_ref().take(limit).map(|it| it.as_ref().to_owned()).collect();
        let next = (page.len() == limit).then(|| names.next().and(page.last().cloned())).flatten();
        (page, next)
    }

    /// No name on it is lower than this.
    pub(crate) fn start(&self) -> &str {
        self.after.as_deref().unwrap_or_default().max(&self.prefix)
    }
}
