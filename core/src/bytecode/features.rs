//! The header's set of required features.

use super::error::ImageError;
use super::opcode::{Feature, Op};

impl Feature {
    /// The feature's bit in [`Header::features`](super::Header::features).
    pub const fn bit(self) -> u16 {
        1 << self as u16
    }
}

/// The feature that each bit stands for.
const FEATURES: [Option<Feature>; u16::BITS as usize] = {
    let (mut features, mut row) = ([None; _], 0);
    while row < Op::ALL.len() {
        let feature = Op::ALL[row].feature();
        features[feature as usize] = Some(feature);
        row += 1;
    }
    features
};

/// The bits of the features that this build implements.
const ENABLED: u16 = {
    let (mut bits, mut index) = (0, 0);
    while index < FEATURES.len() {
        if matches!(FEATURES[index], Some(feature) if feature.is_enabled()) {
            bits |= 1 << index;
        }
        index += 1;
    }
    bits
};

/// Refuses the first feature in `required` that this build does not implement.
#[inline]
pub(super) fn check_features(required: u16) -> Result<(), ImageError> {
    match FEATURES.get((required & !ENABLED).trailing_zeros() as usize) {
        None => Ok(()),
        Some(&Some(feature)) => Err(ImageError::MissingFeature(feature)),
        Some(None) => Err(ImageError::UnknownFeature),
    }
}
