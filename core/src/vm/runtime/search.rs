//! Substring search, in time linear in the text and the pattern.

cfg_select! {
    any(target_os = "none", not(feature = "strings")) => {
        pub(super) use super::two_way::Searcher;

        #[inline]
        pub(super) fn find_once(text: &[u8], pattern: &[u8]) -> Option<usize> {
            match *pattern {
                [byte] if !cfg!(compact) => super::two_way::find_byte(text, byte),
                _ => Searcher::new(pattern).find(text),
            }
        }
    }
    _ => {
        /// A pattern, prepared for repeated searches.
        pub(super) use memchr::memmem::Finder as Searcher;

        /// The index of the first match in `text`, which may be too short to repay a [`Searcher`].
        #[inline]
        pub(super) fn find_once(text: &[u8], pattern: &[u8]) -> Option<usize> {
            match *pattern {
                [byte] => memchr::memchr(byte, text),
                _ => memchr::memmem::find(text, pattern),
            }
        }
    }
}
