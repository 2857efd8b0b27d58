//! From bytes to an [`Image`]: the checks of the container, which precede those of its records.

use super::checksum::checksum;
use super::error::ImageError;
use super::features::check_features;
use super::format::{HEADER_SIZE, Header, MAGIC, MAX_IMAGE_SIZE, Record, VERSION, read_word};
use super::reader::{Image, count_bits};
use super::verifier::verify_records;
use core::mem::offset_of;

impl<'a> Image<'a> {
    /// Verifies `bytes`, in one pass and without allocating.
    ///
    /// With the default feature `migrate`, an image of format version 1 is accepted too. It does
    /// not run in place: each VM translates it into a copy, outside its memory budget.
    ///
    /// ```
    /// # use hakmem_core::vm::{Image, ImageError};
    /// let mut bytes = crowny_compiler::compile("print(6 * 7);")?;
    /// assert!(Image::new(&bytes).is_ok());
    /// bytes[70] ^= 1;
    /// assert_eq!(Image::new(&bytes).unwrap_err(), ImageError::Checksum);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[cfg_attr(compact, inline(never))]
    pub fn new(bytes: &'a [u8]) -> Result<Self, ImageError> {
        check_header(bytes)?;
        // SAFETY: `bytes` hold a header, and are returned only if they pass the verifier.
        let image = unsafe { Self::relocated(bytes) };
        #[cfg(feature = "migrate")]
        if image.needs_upgrade() {
            return super::version_1::Reader::new(bytes).verify().map(|()| image);
        }
        check_features(image.read_header_field(offset_of!(Header, features)))?;
        check_directory(image)?;
        verify_records(image).map(|()| image)
    }

    /// As [`new`](Self::new), for the image at the start of `bytes`. Whatever follows it, such as
    /// the rest of a flash page or of a receive buffer, is ignored.
    ///
    /// ```
    /// # use hakmem_core::vm::Image;
    /// let bytes = crowny_compiler::compile("print(6 * 7);")?;
    /// let mut page = [0xFF; 1024];
    /// page[..bytes.len()].copy_from_slice(&bytes);
    /// assert_eq!(Image::from_prefix(&page)?.as_bytes(), bytes);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_prefix(bytes: &'a [u8]) -> Result<Self, ImageError> {
        let size = (read_word(bytes, offset_of!(Header, size)) as usize).max(HEADER_SIZE);
        Self::new(bytes.get(..size).unwrap_or(bytes))
    }
}

/// Checks the fields that every version has.
#[inline]
fn check_header(bytes: &[u8]) -> Result<(), ImageError> {
    if !bytes.starts_with(&MAGIC) {
        return Err(ImageError::NotAnImage);
    }
    let (version, found) = (read_word(bytes, offset_of!(Header, version)), bytes.len());
    let is_supported = version == VERSION || cfg!(feature = "migrate") && version == 1;
    if found >= HEADER_SIZE && !is_supported {
        return Err(ImageError::Version(version));
    }
    let expected = (read_word(bytes, offset_of!(Header, size)) as usize).max(HEADER_SIZE);
    if found != expected {
        return Err(ImageError::Size { expected, found });
    }
    if found > MAX_IMAGE_SIZE {
        return Err(ImageError::TooLarge);
    }
    if checksum(bytes.get(Header::CHECKED_FROM..).unwrap_or_default())
        != read_word(bytes, offset_of!(Header, checksum))
    {
        return Err(ImageError::Checksum);
    }
    Ok(())
}

/// Checks that the sections follow the directory in order, inside the image.
#[inline]
fn check_directory(image: Image<'_>) -> Result<(), ImageError> {
    let entry_count = count_bits(image.read_section_mask());
    let mut end = HEADER_SIZE + entry_count * u32::SIZE;
    for index in 0..entry_count {
        if core::mem::replace(&mut end, image.read_directory(index)) > end {
            return Err(ImageError::Sections);
        }
    }
    if end <= image.as_bytes().len() { Ok(()) } else { Err(ImageError::Sections) }
}
