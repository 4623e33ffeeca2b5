//! Prometheus's text format.

use std::fmt::{Display, Write};

type Labels<'a> = [(&'a str, &'a str)];

#[derive(Default)]
pub(super) struct Exposition(pub String);

/// One metric, to which samples are added.
pub(super) struct Family<'a> {
    text: &'a mut String,
    name: &'a str,
}

impl Exposition {
    pub fn gauge<'a>(&'a mut self, name: &'a str, help: &str) -> Family<'a> {
        self.family("gauge", name, help)
    }

    pub fn counter<'a>(&'a mut self, name: &'a str, help: &str) -> Family<'a> {
        self.family("counter", name, help)
    }

    pub fn histogram<'a>(&'a mut self, name: &'a str, help: &str) -> Family<'a> {
        self.family("histogram", name, help)
    }

    fn family<'a>(&'a mut self, kind: &str, name: &'a str, help: &str) -> Family<'a> {
        _ = writeln!(self.0, "# HELP snowmint_{name} {help}\n# TYPE snowmint_{name} {kind}");
        Family { text: &mut self.0, name }
    }
}

impl Family<'_> {
    pub fn sample(&mut self, labels: &Labels, value: impl Display) {
        self.line("", labels, value);
    }

    /// `buckets` has each upper bound in microseconds, with the count of that bucket alone.
    pub fn distribution(
        &mut self,
        labels: &Labels,
        buckets: impl IntoIterator<Item = (u64, u64)>,
        count: u64,
        sum_seconds: f64,
    ) {
        let mut so_far = 0;
        for (bound_us, in_bucket) in buckets.into_iter().filter(|&(bound, _)| bound < u64::MAX) {
            so_far += in_bucket;
            let bound = (bound_us as f64 / 1e6).to_string();
            self.line("_bucket", &[labels, &[("le", &bound)]].concat(), so_far);
        }
        self.line("_bucket", &[labels, &[("le", "+Inf")]].concat(), count);
        self.line("_sum", labels, sum_seconds);
        self.line("_count", labels, count);
    }

    fn line(&mut self, suffix: &str, labels: &Labels, value: impl Display) {
        let pair = |(name, value): &(&str, &str)| {
            let escaped = value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            format!("{name}=\"{escaped}\"")
        };
        let pairs: Vec<_> = labels.iter().map(pair).collect();
        let labels =
            if pairs.is_empty() { String::new() } else { format!("{{{}}}", pairs.join(",")) };
        _ = writeln!(self.text, "snowmint_{}{suffix}{labels} {value}", self.name);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_cannot_break_out_of_its_quotes() {
        let mut exposition = Exposition::default();
        exposition.gauge("info", "Help.").sample(&[("node", "a\"} 1\nup{x=\"\\")], 1);
        let expected = r#"snowmint_info{node="a\"} 1\nup{x=\"\\"} 1"#;
        assert_eq!(exposition.0.lines().last(), Some(expected));
    }
}
