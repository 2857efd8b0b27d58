//! An image that owns its bytes.

use super::error::ImageError;
use super::reader::Image;
use alloc::boxed::Box;

/// Bytes that have been verified, so that borrowing them as an [`Image`] takes no time.
#[derive(Clone)]
pub struct OwnedImage(Box<[u8]>);

impl OwnedImage {
    /// Verifies `bytes`, and copies them.
    pub fn new(bytes: &[u8]) -> Result<Self, ImageError> {
        Image::new(bytes).map(|image| Self(image.as_bytes().into()))
    }

    /// The image.
    pub fn as_image(&self) -> Image<'_> {
        // SAFETY: `new` copied a verified image, and nothing modifies the copy.
        unsafe { Image::relocated(&self.0) }
    }
}
