//! Writes figures that were counted elsewhere as Prometheus's metrics.

use std::fmt;

use prometheus_client::{
    encoding::{DescriptorEncoder, EncodeGaugeValue, NoLabelSet},
    metrics::MetricType,
};

/// Names, each with its value.
type Labels<'a, const N: usize> = [(&'a str, &'a str); N];

pub(super) struct Page<'a>(pub DescriptorEncoder<'a>);

/// How long some calls took.
pub(super) struct Durations {
    /// Upper bounds in microseconds, each with the count of that bucket alone.
    pub buckets: Vec<(u64, u64)>,
    pub count: u64,
    pub sum_seconds: f64,
}

impl Page<'_> {
    pub fn gauge(&mut self, name: &str, help: &str, value: impl EncodeGaugeValue) -> fmt::Result {
        self.gauges(name, help, [([], value)])
    }

    pub fn gauges<'a, const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (Labels<'a, N>, impl EncodeGaugeValue)>,
    ) -> fmt::Result {
        let mut metric = self.0.encode_descriptor(name, help, None, MetricType::Gauge)?;
        let mut samples = samples.into_iter();
        samples.try_for_each(|(labels, value)| metric.encode_family(&labels)?.encode_gauge(&value))
    }

    /// The name gets the ending `_total`.
    pub fn counters<'a, const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (Labels<'a, N>, u64)>,
    ) -> fmt::Result {
        let mut metric = self.0.encode_descriptor(name, help, None, MetricType::Counter)?;
        samples.into_iter().try_for_each(|(labels, count)| {
            metric.encode_family(&labels)?.encode_counter::<NoLabelSet, _, u64>(&count, None)
        })
    }

    pub fn histograms<'a, const N: usize>(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (Labels<'a, N>, Durations)>,
    ) -> fmt::Result {
        let mut metric = self.0.encode_descriptor(name, help, None, MetricType::Histogram)?;
        samples.into_iter().try_for_each(|(labels, Durations { buckets, count, sum_seconds })| {
            let finite = buckets.into_iter().filter(|&(bound_us, _)| bound_us < u64::MAX);
            let buckets: Vec<_> = finite.map(|(bound_us, n)| (bound_us as f64 / 1e6, n)).collect();
            let mut series = metric.encode_family(&labels)?;
            series.encode_histogram::<NoLabelSet>(sum_seconds, count, &buckets, None)
        })
    }
}
