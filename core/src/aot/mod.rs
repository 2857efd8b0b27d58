//! Running the machine code that `crowny build --target` stores in an image.
//!
//! See [`Builder::trust_native_code`](crate::vm::Builder::trust_native_code), and `docs/reference/aot.md`.

mod attach;
mod executor;
mod section;
mod services;
#[cfg(feature = "jit")]
mod validation;

pub use section::Fallback;

/// Aligns an image as its native code requires. [`include_image`](crate::include_image) makes one.
#[repr(C, align(16))]
pub struct AlignedImage<B: ?Sized>(pub B);

const _: () = assert!(align_of::<AlignedImage<u8>>() == crate::bytecode::NATIVE_ALIGNMENT);

/// As `include_bytes!`, but gives a `&'static [u8]` that is aligned for native code.
///
/// ```
/// let bytes = hakmem_core::include_image!("../../Cargo.toml");
/// assert!(bytes.as_ptr().addr().is_multiple_of(16));
/// ```
#[macro_export]
macro_rules! include_image {
    ($path:expr) => {{
        const IMAGE: &$crate::aot::AlignedImage<[u8]> =
            &$crate::aot::AlignedImage(*include_bytes!($path));
        &IMAGE.0
    }};
}
