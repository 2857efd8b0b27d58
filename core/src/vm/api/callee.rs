//! The two ways to name a script function.

use crate::bytecode::{Image, Section};
use crate::vm::example::example;
use crate::vm::{Error, Name};

/// A script function that has been looked up, so that calling it compares no names.
///
/// It serves every VM with the same image. One with another image refuses it.
///
#[doc = example!("fn double(n: int) -> int { 2 * n }")]
/// let double: Function = vm.function("double")?;
/// for n in 0..100 {
///     assert_eq!(vm.call(double, (n,)), Ok(2 * n));
/// }
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    pub(super) index: u32,
    /// That of its image.
    pub(super) checksum: u32,
}

/// A script function to call: its name, or a [`Function`].
///
#[doc = example!("fn one() -> int { 1 }")]
/// let one = vm.function("one")?;
/// assert_eq!(vm.call::<i64>("one", ())?, vm.call::<i64>(one, ())?);
/// # Ok::<(), Error>(())
/// ```
pub trait Callee: Sealed {}

/// Keeps [`Callee`] to this crate, so that no index is the top level's.
pub trait Sealed {
    /// The function, which a [`Function`] does not check to be one of `image`.
    fn resolve(self, image: Image<'_>) -> Result<Function, Error>;
}

impl Function {
    /// Stands for no function of any image: index 0 is the top level's.
    pub(super) const NONE: Self = Self { index: 0, checksum: 0 };

    #[inline]
    pub(super) fn is_in(self, image: Image<'_>) -> bool {
        // Checksums can be made to collide, so the index is checked too.
        self.checksum == image.checksum() && self.index < image.count_functions()
    }
}

impl Callee for Function {}

impl Sealed for Function {
    #[inline(always)]
    fn resolve(self, _: Image<'_>) -> Result<Function, Error> {
        Ok(self)
    }
}

impl Callee for &str {}

impl Sealed for &str {
    fn resolve(self, image: Image<'_>) -> Result<Function, Error> {
        match image.find(Section::Functions, self) {
            None | Some(0) => Err(Error::Unknown(Name::new(self))),
            Some(index) => Ok(Function { index, checksum: image.checksum() }),
        }
    }
}
