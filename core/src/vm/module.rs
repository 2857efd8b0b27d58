//! A loaded image: the addresses of its sections, and the tables derived from them.

use super::memory::Block;
use super::object::Slot;
use crate::bytecode::reciprocal::Reciprocal;
use crate::bytecode::text::locate_string;
use crate::bytecode::{Function, Image, Record, Section, TextOffset, WORD_SIZE, Word};
use core::marker::PhantomData;
use core::ptr;

/// The address of an instruction.
pub(crate) type InstructionPointer = *const Word;

/// A verified image, with unchecked access by the indexes that its instructions hold.
#[repr(C)]
pub(crate) struct Module<'a> {
    /// The bytes of an [`Image`], which last for `'a` or lie in `image_copy`. Not a reference,
    /// because dropping the machine frees `image_copy`.
    image: *const [u8],
    code: InstructionPointer,
    functions: *const u8,
    constants: *const u8,
    divisors: *const u8,
    literals: *const u8,
    text: *const u8,
    /// A [`Reciprocal`] for each divisor, once it is set. Only a 64-bit target sets it.
    reciprocals: Block,
    /// A [`Slot`] for each literal and then each constant array, once it is set.
    literal_cache: Block,
    literal_count: usize,
    image_copy: Block,
    function_count: u32,
    marker: PhantomData<Image<'a>>,
}

impl<'a> Module<'a> {
    /// A module with no tables. Only [`image`](Self::image) is valid until it is linked.
    #[inline]
    pub(crate) fn new(image: Image<'a>) -> Self {
        Self {
            image: image.as_bytes(),
            code: ptr::null(),
            functions: ptr::null(),
            constants: ptr::null(),
            divisors: ptr::null(),
            literals: ptr::null(),
            text: ptr::null(),
            reciprocals: Block::EMPTY,
            literal_cache: Block::EMPTY,
            literal_count: 0,
            image_copy: Block::EMPTY,
            function_count: 0,
            marker: PhantomData,
        }
    }

    /// Replaces the image with a copy of `image` in `block`, which the module then owns.
    ///
    /// # Safety
    /// The module must not be linked yet, and `block` must be an allocation of `image`'s size.
    #[inline]
    pub(crate) unsafe fn set_image_copy(&mut self, image: Image<'_>, block: Block) {
        let bytes = image.as_bytes();
        debug_assert!(self.code.is_null() && block.size() == bytes.len());
        // SAFETY: `block` has room for `bytes`, and is a separate allocation.
        unsafe { block.start::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        (self.image, self.image_copy) = (block.elements(), block);
    }

    /// Locates the sections, and takes ownership of `literal_cache`.
    ///
    /// # Safety
    /// `literal_cache` must be a zeroed allocation of one [`Slot`] for each literal and array.
    #[inline]
    pub(crate) unsafe fn link(&mut self, literal_cache: Block) {
        let image = self.image();
        let literal_count = image.count(Section::Literals) as usize;
        // Derived from the whole image, because the interpreter reads the word before the code.
        let start = image.as_bytes().as_ptr();
        let locate = |section| start.with_addr(image.section(section).as_ptr().addr());
        (self.code, self.functions, self.constants, self.divisors, self.literals, self.text) = (
            locate(Section::Code).cast(),
            locate(Section::Functions),
            locate(Section::Constants),
            locate(Section::Divisors),
            locate(Section::Literals),
            locate(Section::Text),
        );
        (self.literal_cache, self.literal_count) = (literal_cache, literal_count);
        if cfg!(feature = "extended-control") {
            self.function_count = self.image().count(Section::Functions);
        }
    }

    /// Fills `table` with the reciprocals of the divisors, and takes ownership of it.
    ///
    /// # Safety
    /// `table` must be an allocation of one [`Reciprocal`] for each divisor.
    #[inline]
    pub(crate) unsafe fn set_reciprocals(&mut self, table: Block) {
        for (index, divisor) in self.image().records(Section::Divisors).enumerate() {
            // SAFETY: `table` has an element for each divisor.
            unsafe { table.start::<Reciprocal>().add(index).write(Reciprocal::new(divisor)) };
        }
        self.reciprocals = table;
    }

    /// How many functions an indirect call may index: none, without `extended-control`.
    #[inline(always)]
    pub(crate) fn function_count(&self) -> u32 {
        self.function_count
    }

    /// The blocks that the module owns.
    #[inline(always)]
    pub(crate) fn blocks(&self) -> [Block; 3] {
        [self.reciprocals, self.literal_cache, self.image_copy]
    }

    #[inline(always)]
    pub(crate) fn image(&self) -> Image<'_> {
        // SAFETY: these are the bytes of an image, which outlive the module and never change.
        unsafe { Image::relocated(&*self.image) }
    }

    /// The address of word `index` of the code section.
    #[inline(always)]
    pub(crate) fn locate_instruction(&self, index: usize) -> InstructionPointer {
        self.code.wrapping_add(index)
    }

    /// The index of `instruction` in the code section.
    #[inline(always)]
    pub(crate) fn index_of(&self, instruction: InstructionPointer) -> u32 {
        ((instruction.addr() - self.code.addr()) / WORD_SIZE) as u32
    }

    /// # Safety
    /// `section` must have more than `index` records of type `R`.
    #[inline(always)]
    unsafe fn read_record<R: Record>(section: *const u8, index: usize) -> R {
        // SAFETY: the record is inside the image.
        unsafe {
            let start = section.add(index * R::SIZE);
            // Otherwise `read` tests the address, when it asks for the first field's bytes.
            core::hint::assert_unchecked(!start.is_null());
            R::read(core::slice::from_raw_parts(start, R::SIZE))
        }
    }

    #[inline(always)]
    fn debug_assert_record(&self, section: Section, index: usize) {
        debug_assert!(!self.code.is_null() && index < self.image().count(section) as usize);
    }

    /// # Safety
    /// The module must be linked, and have a function `index`. Function 0 is the top level.
    #[cfg_attr(tail_calls, inline(always))]
    pub(crate) unsafe fn function(&self, index: usize) -> Function {
        self.debug_assert_record(Section::Functions, index);
        // SAFETY: the caller guarantees that the record exists.
        unsafe { Self::read_record(self.functions, index) }
    }

    /// # Safety
    /// The module must be linked, and have a constant `index`.
    #[inline(always)]
    pub(crate) unsafe fn constant(&self, index: u32) -> i64 {
        self.debug_assert_record(Section::Constants, index as usize);
        // SAFETY: the caller guarantees that the record exists.
        unsafe { Self::read_record(self.constants, index as usize) }
    }

    /// # Safety
    /// The module must be linked, and have a divisor `index`.
    #[inline(always)]
    pub(crate) unsafe fn divisor(&self, index: usize) -> i64 {
        self.debug_assert_record(Section::Divisors, index);
        // SAFETY: the caller guarantees that the record exists.
        unsafe { Self::read_record(self.divisors, index) }
    }

    /// # Safety
    /// The reciprocals must be set, and the image must have a divisor `index`.
    #[inline(always)]
    pub(crate) unsafe fn reciprocal(&self, index: usize) -> &Reciprocal {
        debug_assert!(index < self.reciprocals.elements::<Reciprocal>().len());
        // SAFETY: the table has an element for each divisor.
        unsafe { &*self.reciprocals.start::<Reciprocal>().add(index) }
    }

    /// # Safety
    /// The module must be linked, have a literal `index`, and outlive the result.
    #[inline]
    pub(crate) unsafe fn literal(&self, index: u32) -> &'a str {
        self.debug_assert_record(Section::Literals, index as usize);
        // SAFETY: the record exists, and the verifier checked its string.
        unsafe { self.text(Self::read_record(self.literals, index as usize)) }
    }

    /// # Safety
    /// The module must be linked and outlive the result. `offset` must be a literal's or a symbol's.
    #[inline]
    pub(crate) unsafe fn text(&self, offset: TextOffset) -> &'a str {
        debug_assert!(self.image().text(offset).is_some());
        // SAFETY: the verifier checked that the string is in the text, on character boundaries.
        unsafe {
            let get_byte = |index| Some(*self.text.add(index));
            let range = locate_string(offset.start as usize, get_byte).unwrap_unchecked();
            let (start, len) = (self.text.add(range.start), range.end - range.start);
            core::str::from_utf8_unchecked(core::slice::from_raw_parts(start, len))
        }
    }

    #[inline(always)]
    pub(crate) fn literal_count(&self) -> usize {
        self.literal_count
    }

    /// The object of each literal, and then of each constant array.
    #[inline(always)]
    pub(crate) fn literal_cache(&self) -> *mut [Slot] {
        self.literal_cache.elements()
    }
}
