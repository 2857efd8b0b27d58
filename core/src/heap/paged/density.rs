//! An arena's evidence of how densely its memory is used. `huge_pages` gathers and applies it.

use core::ops::Range;

use super::page_states::CHUNK;
use super::segment::Segment;
use super::size_class::PAGE;

pub const MIN_SAMPLE_BYTES: usize = CHUNK / 2;

/// How many bytes of dense use earn one byte of credit.
pub const BYTES_PER_CREDIT: usize = 4;

pub struct Density {
    /// The addresses of the latest fresh memory that was handed out on small pages.
    pub sample: Range<usize>,
    /// The fresh bytes handed out since the last sparse sample, up to the bytes in use.
    pub dense_bytes: usize,
    /// How many more bytes of unknown density may be put on huge pages.
    pub credit: isize,
    /// The unused addresses of the chunks that were last advised for dense runs.
    pub run_chunks: Range<usize>,
    /// Dense runs get huge pages unless this is negative. They raise it, and other spans that use
    /// `run_chunks` lower it.
    pub run_credit: isize,
    /// The offsets of chunks to be advised, and their segment.
    pub advice: Option<(&'static Segment, Range<usize>)>,
}

impl Density {
    pub const EMPTY: Self = Self {
        sample: 0..0,
        dense_bytes: 0,
        credit: 0,
        run_chunks: 0..0,
        run_credit: 0,
        advice: None,
    };

    #[inline]
    pub fn needs_source(&self) -> bool {
        self.sample.len() >= MIN_SAMPLE_BYTES || self.advice.is_some()
    }

    pub fn get_max_credit(&self) -> isize {
        (self.dense_bytes / BYTES_PER_CREDIT) as isize
    }

    pub fn record_sample(&mut self, is_dense: bool) {
        if is_dense {
            self.credit = self.get_max_credit();
        } else {
            (self.dense_bytes, self.credit) = (0, -(CHUNK as isize));
        }
    }

    /// Updates `run_credit` for a new span at `addresses`.
    #[inline]
    pub fn record_span(&mut self, addresses: Range<usize>, is_dense_run: bool) {
        let end = addresses.end.min(self.run_chunks.end);
        let overlap = end.saturating_sub(addresses.start.max(self.run_chunks.start));
        if overlap != 0 {
            self.run_chunks.start = end;
        }
        self.run_credit = match is_dense_run {
            true => (self.run_credit + (addresses.len() / BYTES_PER_CREDIT) as isize)
                .min(CHUNK as isize / 2),
            false => self.run_credit - overlap as isize,
        };
    }

    pub fn extend_sample(&mut self, addresses: Range<usize>) {
        let is_adjacent = addresses.start.abs_diff(self.sample.end) <= PAGE;
        self.sample = if is_adjacent { self.sample.start..addresses.end } else { addresses };
    }
}
