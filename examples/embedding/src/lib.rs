//! The programs are in `src/bin`. This library only has the manual's examples tested.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/embedding.md")]
struct Manual;

#[cfg(all(doctest, unix))]
#[doc = include_str!("../../../docs/guides/hosted.md")]
struct HostedGuide;

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
