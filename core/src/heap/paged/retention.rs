//! The bound on memory that is free but resident.
//!
//! A heap keeps a quarter of what is in use, and [`MIN_SLACK_PAGES`]. A program whose use falls and
//! rises again would fault the same pages repeatedly. So the size of such a recent recovery counts
//! as in use too, up to the recent peak and to one step of the source.
//!
//! Arenas report in coarse steps, and threads update the history without a lock. A lost update only
//! makes one purge early or late.

use core::sync::atomic::Ordering::Relaxed;

use super::size_class::PAGE;
use crate::heap::sync::{AtomicU32, Init, define_init, init};

const MIN_SLACK_PAGES: usize = (4 << 20) / PAGE;

/// An arena reports its load when either count has changed by this much.
const REPORT_STEP_PAGES: usize = (512 << 10) / PAGE;

/// Idle caches are sought when use exceeds its level at the last search by this, and a sixteenth.
const SCAN_STEP_PAGES: usize = (1 << 20) / PAGE;

#[derive(Clone, Copy, Default)]
pub struct Load {
    /// The pages of runs and large blocks, including cached ones.
    pub used_pages: usize,
    pub idle_pages: usize,
}

impl Load {
    #[inline(always)]
    pub fn is_near(self, other: Self) -> bool {
        self.used_pages.abs_diff(other.used_pages) < REPORT_STEP_PAGES
            && self.idle_pages.abs_diff(other.idle_pages) < REPORT_STEP_PAGES
    }
}

struct PageCount(AtomicU32);

impl Init for PageCount {
    define_init!(Self(AtomicU32::new(0)));
}

impl PageCount {
    #[inline(always)]
    fn get(&self) -> usize {
        self.0.load(Relaxed) as usize
    }

    #[inline(always)]
    fn set(&self, page_count: usize) {
        self.0.store(page_count as u32, Relaxed);
    }

    fn raise(&self, page_count: usize) {
        if page_count > self.get() {
            self.set(page_count);
        }
    }
}

/// The maximum of a count over the current purge period and the one before.
struct RecentMaximum([PageCount; 2]);

impl RecentMaximum {
    fn get(&self) -> usize {
        self.0[0].get().max(self.0[1].get())
    }

    fn record(&self, page_count: usize) {
        self.0[0].raise(page_count);
    }

    fn start_period(&self) {
        self.0[1].set(self.0[0].get());
        self.0[0].set(0);
    }
}

/// The loads of `N` arenas, and the recent history of their sum.
#[repr(align(128))]
pub struct Retention<const N: usize> {
    /// The used and idle pages of each arena.
    loads: [[PageCount; 2]; N],
    peak: RecentMaximum,
    /// How far use has risen from `trough` without exceeding `peak`.
    recovery: RecentMaximum,
    /// The least use since the last peak or the start of the period.
    trough: PageCount,
    /// The used pages when idle caches were last sought.
    scan_level: PageCount,
}

impl<const N: usize> Init for Retention<N> {
    define_init!(Self {
        loads: init!([[PageCount; 2]; N]),
        peak: RecentMaximum(init!([PageCount; 2])),
        recovery: RecentMaximum(init!([PageCount; 2])),
        trough: init!(PageCount),
        scan_level: init!(PageCount),
    });
}

impl<const N: usize> Retention<N> {
    #[inline]
    pub fn get_load(&self, index: usize) -> Load {
        let [used, idle] = &self.loads[index % N];
        Load { used_pages: used.get(), idle_pages: idle.get() }
    }

    pub fn set_load(&self, index: usize, load: Load) {
        let [used, idle] = &self.loads[index % N];
        used.set(load.used_pages);
        idle.set(load.idle_pages);
    }

    pub fn sum_loads(&self) -> Load {
        (0..N).map(|index| self.get_load(index)).fold(Load::default(), |sum, load| Load {
            used_pages: sum.used_pages + load.used_pages,
            idle_pages: sum.idle_pages + load.idle_pages,
        })
    }

    /// Records `load`, the sum of all, and returns how many of its idle pages to purge.
    pub fn count_excess(&self, load: Load, max_recovery_pages: usize) -> usize {
        let (used, peak, trough) = (load.used_pages, self.peak.get(), self.trough.get());
        self.recovery.record(used.min(peak).saturating_sub(trough));
        self.peak.record(used);
        if used < trough || used >= peak {
            self.trough.set(used);
        }
        let expected = peak.clamp(used, used + self.recovery.get().min(max_recovery_pages));
        let slack = MIN_SLACK_PAGES + expected / 4;
        let excess = (used + load.idle_pages).saturating_sub(expected + slack);
        // Purging below the bound spreads the cost of a purge over many frees.
        if excess == 0 { 0 } else { excess + slack / 4 }
    }

    /// Whether to search for idle caches, given the `load` of all arenas. If so, or if `is_forced`,
    /// the next search is measured from here.
    pub fn take_scan(&self, load: Load, is_forced: bool) -> bool {
        let level = self.scan_level.get();
        let is_due = is_forced || load.used_pages >= level + level / 16 + SCAN_STEP_PAGES;
        if is_due {
            self.scan_level.set(load.used_pages);
        }
        is_due
    }

    pub fn start_period(&self) {
        self.peak.start_period();
        self.recovery.start_period();
        let used_pages = self.sum_loads().used_pages;
        self.trough.set(used_pages);
        self.scan_level.set(used_pages);
    }
}
