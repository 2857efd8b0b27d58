//! Why an image was rejected.

use super::format::{MAX_IMAGE_SIZE, Section, VERSION};
use super::opcode::Feature;
use core::fmt;

/// Why [`Image::new`](super::Image::new) rejected its input.
///
/// ```
/// # use hakmem_core::vm::{Image, ImageError};
/// let bytes = crowny_compiler::compile("print(6 * 7);")?;
/// assert!(matches!(Image::new(&bytes[..70]), Err(ImageError::Size { found: 70, .. })));
/// assert_eq!(Image::new(b"print(6 * 7);").unwrap_err(), ImageError::NotAnImage);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageError {
    /// The input does not start with the magic number.
    NotAnImage,
    /// The image has this format version, which this build does not read.
    Version(u32),
    /// The image is truncated, or has trailing bytes.
    Size {
        /// The size that its header states.
        expected: usize,
        /// The size of the input.
        found: usize,
    },
    /// The image is over 256 MiB.
    TooLarge,
    /// The image does not match its checksum.
    Checksum,
    /// The header or the directory is inconsistent with the sections.
    Sections,
    /// A record or instruction breaks a rule of the format.
    Record {
        /// The section that contains it.
        section: Section,
        /// Its index in `section`.
        index: u32,
    },
    /// The image requires a cargo feature that this build does not enable.
    MissingFeature(Feature),
    /// The image requires a feature of a later release.
    UnknownFeature,
}

impl fmt::Display for ImageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NotAnImage => f.write_str("not a Crowny image"),
            Self::Version(1) => f.write_str(
                "the image has format version 1: run `crowny upgrade` on it, or enable the \
                 `migrate` feature",
            ),
            Self::Version(found) => {
                write!(
                    f,
                    "the image has format version {found}, but this VM reads version {VERSION}"
                )
            }
            Self::Size { expected, found } if found < expected => {
                write!(f, "the image is cut short: {found} of {expected} bytes")
            }
            Self::Size { expected, found } => {
                write!(f, "the image should end after {expected} bytes, but has {found}")
            }
            Self::TooLarge => write!(f, "the image is over {} MiB", MAX_IMAGE_SIZE >> 20),
            Self::Checksum => f.write_str("the image is damaged: its checksum does not match"),
            Self::Sections => {
                f.write_str("the image is invalid: its header does not match its sections")
            }
            Self::Record { section, index } => {
                write!(f, "the image is invalid at record {index} of its {section:?} section")
            }
            Self::MissingFeature(feature) => {
                write!(f, "the image requires the `{}` feature", feature.name())
            }
            Self::UnknownFeature => f.write_str("the image requires a newer VM"),
        }
    }
}

impl core::error::Error for ImageError {}
