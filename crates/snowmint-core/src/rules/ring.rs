//! The IDs that a node holds, kept as runs, so that a million take no more memory than one.
//!
//! Invariant: IDs leave in the order in which they came, no run is empty, and `len` is the total of
//! all runs.

use std::collections::VecDeque;

/// `len` IDs from `first`, each a namespace's stride above the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Run {
    pub first: u64,
    pub len: u64,
}

impl Run {
    /// What is left after the first `count` IDs.
    #[must_use]
    pub fn skip(self, count: u64, stride: u64) -> Self {
        let count = count.min(self.len);
        Self { first: self.first + count * stride, len: self.len - count }
    }
}

/// A queue of runs. Adjacent ones are joined, so that one `take` can cross from one to the next.
#[derive(Debug)]
pub(super) struct Ring {
    runs: VecDeque<Run>,
    stride: u64,
    len: u64,
}

impl Ring {
    pub fn new(stride: u64) -> Self {
        Self { runs: VecDeque::new(), stride, len: 0 }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    #[cfg(test)]
    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter()
    }

    pub fn front(&self) -> Option<Run> {
        self.runs.front().copied()
    }

    pub fn push_back(&mut self, run: Run) {
        self.len += run.len;
        match self.runs.back_mut() {
            _ if run.len == 0 => {}
            Some(back) if back.first + back.len * self.stride == run.first => back.len += run.len,
            _ => self.runs.push_back(run),
        }
        debug_assert!(self.are_ends_consistent(), "{self:?}");
    }

    /// Puts back the unused end of the run that was taken last.
    pub fn push_front(&mut self, run: Run) {
        self.len += run.len;
        match self.runs.front_mut() {
            _ if run.len == 0 => {}
            Some(front) if run.first + run.len * self.stride == front.first => {
                *front = Run { first: run.first, len: run.len + front.len };
            }
            _ => self.runs.push_front(run),
        }
        debug_assert!(self.are_ends_consistent(), "{self:?}");
    }

    /// Up to `most` IDs from the front run.
    pub fn take(&mut self, most: u64) -> Option<Run> {
        let front = self.runs.front_mut()?;
        let taken = Run { len: front.len.min(most), ..*front };
        *front = front.skip(taken.len, self.stride);
        if front.len == 0 {
            self.runs.pop_front();
        }
        self.len -= taken.len;
        debug_assert!(self.are_ends_consistent(), "{self:?}");
        Some(taken)
    }

    pub fn clear(&mut self) {
        self.runs.clear();
        self.len = 0;
    }

    /// Only the ends ever change, and summing a large cache at each call would be slow.
    fn are_ends_consistent(&self) -> bool {
        let mut ends = self.runs.front().into_iter().chain(self.runs.back());
        self.runs.is_empty() == (self.len == 0) && ends.all(|run| (1..=self.len).contains(&run.len))
    }
}
