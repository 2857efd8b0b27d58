//! The accounting of huge blocks, and a cache of one.
//!
//! A freed huge block is released, unless huge blocks are being freed and allocated repeatedly.
//! Then the last is cached for the next request, which avoids a fault on each of its pages.
//! A block that replaces a densely used one of about its size gets huge pages.

use core::ops::Range;

use crate::heap::stats::Usage;

pub struct HugeCache {
    pub usage: Usage,
    activity: Activity,
    /// A block was requested or freed since the last purge.
    is_recent: bool,
    /// The addresses of a freed block, which has no pagemap entry.
    cached: Option<Range<usize>>,
    /// The length of the last block released since the cache expired, if it was used densely.
    pub dense_len: usize,
    /// The address of a block that was freed where the source could not be called, or zero. The
    /// first word of each such block holds the address of the next.
    pub first_deferred: usize,
}

/// What has happened to huge blocks since the cache last expired.
#[derive(Clone, Copy, PartialEq)]
enum Activity {
    None,
    Freed,
    /// One was requested after one was freed.
    Recurring,
}

/// A block that a method returns is the caller's to reuse or release.
impl HugeCache {
    pub const EMPTY: Self = Self {
        usage: Usage::ZERO,
        activity: Activity::None,
        is_recent: false,
        cached: None,
        dense_len: 0,
        first_deferred: 0,
    };

    /// Records a request, and removes the cached block.
    pub fn take_for_request(&mut self) -> Option<Range<usize>> {
        self.is_recent = true;
        if self.activity == Activity::Freed {
            self.activity = Activity::Recurring;
        }
        self.replace(None)
    }

    /// Records a free. Returns `block`, or else the one that it evicts.
    pub fn offer(&mut self, block: Range<usize>, is_cacheable: bool) -> Option<Range<usize>> {
        self.is_recent = true;
        if self.activity != Activity::Recurring {
            self.activity = Activity::Freed;
        } else if is_cacheable {
            return self.replace(Some(block));
        }
        Some(block)
    }

    /// Forgets past activity, and removes the cached block, unless there was recent activity and
    /// `is_forced` is not set.
    pub fn expire(&mut self, is_forced: bool) -> Option<Range<usize>> {
        if core::mem::take(&mut self.is_recent) && !is_forced {
            return None;
        }
        (self.activity, self.dense_len) = (Activity::None, 0);
        self.replace(None)
    }

    fn replace(&mut self, block: Option<Range<usize>>) -> Option<Range<usize>> {
        let [added, removed] = [&block, &self.cached].map(|it| it.as_ref().map_or(0, Range::len));
        self.usage.capacity = self.usage.capacity + added - removed;
        core::mem::replace(&mut self.cached, block)
    }
}
