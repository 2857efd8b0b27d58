//! The WebAssembly guests of `docs/guides/webassembly.md`.

use super::qemu::Image;

pub const TARGET: &str = "wasm32-unknown-unknown";

/// The image that boots the guests on the smallest board. The kernels include them.
pub fn derive_image(image: Image) -> Option<Image> {
    (image.target == "thumbv6m-none-eabi").then_some(Image { program: "guests", ..image })
}
