//! Execution counts at the sites where a fuel slice ends: loop headers and the starts of functions.

use crate::bytecode::Image;
use crate::bytecode::Section;
use crate::codegen::fallible::{NoMemory, filled, push};
use crate::codegen::scan::{Extent, find_loops};
use alloc::vec::Vec;

#[derive(Clone, Copy, Default)]
pub(super) struct Site {
    /// The fuel for one arrival. 0 where nothing is counted, as after a runtime operation.
    pub(super) cost: u32,
    pub(super) is_loop: bool,
    /// About how many arrivals there have been.
    pub(super) count: u64,
    /// The fuel that was spent here before the site was in a region.
    pub(super) hotness: u64,
    pub(super) coverage: Coverage,
    /// How many more of the host's calls of it are to go past the engine.
    pub(super) calls_to_skip: u8,
}

impl Site {
    #[inline]
    pub(super) fn skip_call(&mut self) -> bool {
        self.calls_to_skip.checked_sub(1).map(|left| self.calls_to_skip = left).is_some()
    }

    /// How many arrivals each counts as, towards being hot: a long body takes long to get there.
    pub(super) fn weight(&self) -> u64 {
        (self.cost / 128).clamp(1, 16).into()
    }
}

/// Whether a hot region has an entry at a site.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Coverage {
    #[default]
    Uncovered,
    /// It was hot, and the JIT declined it.
    Declined,
    /// The region's index, and that of the entry among its own.
    Entry { region: usize, entry: usize },
}

#[derive(Default)]
pub(super) struct Profile {
    /// For each instruction, 1 + the index of its site, or 0.
    site_numbers: Vec<u32>,
    sites: Vec<Site>,
}

impl Profile {
    #[inline]
    pub(super) fn get(&self, position: u32) -> Option<&Site> {
        self.sites.get(self.index(position))
    }

    #[inline]
    pub(super) fn get_mut(&mut self, position: u32) -> Option<&mut Site> {
        let index = self.index(position);
        self.sites.get_mut(index)
    }

    #[inline]
    fn index(&self, position: u32) -> usize {
        self.site_numbers
            .get(position as usize)
            .map_or(0, |&number| number as usize)
            .wrapping_sub(1)
    }

    /// The site at `position`, unless there is no memory for it.
    #[inline]
    pub(super) fn get_or_add(&mut self, image: Image<'_>, position: u32) -> Option<&mut Site> {
        if self.get(position).is_none() {
            self.add(image, position).ok()?;
        }
        self.get_mut(position)
    }

    /// The first site in a function brings all its loops with it, so that it is scanned only once.
    #[cold]
    fn add(&mut self, image: Image<'_>, position: u32) -> Result<(), NoMemory> {
        if self.site_numbers.is_empty() {
            self.site_numbers = filled(0, image.count(Section::Code) as usize)?;
        }
        let function = Extent::function_at(image, position).positions;
        if self.get(function.start).is_none() {
            let loops = find_loops(image, function.clone())?;
            self.sites.try_reserve(loops.len() + 1)?;
            for body in loops {
                self.insert(body.start, body.len(), true)?;
            }
            self.insert(function.start, function.len(), false)?;
        }
        self.insert(position, 0, false)
    }

    /// Leaves alone a site that is there already.
    fn insert(&mut self, position: u32, cost: usize, is_loop: bool) -> Result<(), NoMemory> {
        if let Some(number @ 0) = self.site_numbers.get_mut(position as usize) {
            push(&mut self.sites, Site { cost: cost as u32, is_loop, ..Site::default() })?;
            *number = self.sites.len() as u32;
        }
        Ok(())
    }
}
