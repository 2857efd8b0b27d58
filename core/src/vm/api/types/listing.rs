//! The functions, imports and globals of an image.

use super::info::{Printer, TypeInfo};
use crate::bytecode::{Global, Image, Section, Symbol};
use crate::vm::example::example;
use crate::vm::stack::PerBank;
use core::fmt;

/// A function that an image exports or imports. It prints as `fn name(int, str) -> bool`.
#[derive(Clone, Copy, Debug)]
pub struct FunctionInfo<'a> {
    image: Image<'a>,
    symbol: Symbol<'a>,
}

/// A global of an image. It prints as `let mut name: int`.
#[derive(Clone, Copy, Debug)]
pub struct GlobalInfo<'a> {
    image: Image<'a>,
    pub(in crate::vm) symbol: Symbol<'a>,
    record: Global,
    index: u32,
}

/// An image of format version 1 lists nothing. [`Vm::image`](crate::vm::Vm::image) returns it
/// migrated.
impl<'a> Image<'a> {
    /// The functions that the host can call, in the order of the image.
    ///
    #[doc = example!("fn scale(levels: [f32], by: f32) -> bool { true }")]
    /// let functions: Vec<_> = vm.image().functions().map(|it| it.to_string()).collect();
    /// assert_eq!(functions, ["fn scale([f32], f32) -> bool"]);
    /// ```
    pub fn functions(self) -> impl Iterator<Item = FunctionInfo<'a>> + use<'a> {
        self.list_symbols(Section::Functions).filter(|function| function.is_exported())
    }

    /// The functions that the host must bind.
    ///
    #[doc = example!(builder: "extern fn read_adc(channel: u8) -> int; print(read_adc(0));")]
    /// let names: Vec<_> = Image::new(&bytes)?.imports().map(|it| it.name()).collect();
    /// assert_eq!(names, ["read_adc", "print"]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn imports(self) -> impl Iterator<Item = FunctionInfo<'a>> + use<'a> {
        self.list_symbols(Section::Imports)
    }

    /// The globals, in the order of their definitions.
    ///
    #[doc = example!(r#"let mut counts = {"hot": 0};"#)]
    /// let counts = vm.image().list_globals().next().unwrap();
    /// assert_eq!(counts.to_string(), "let mut counts: {str: int}");
    /// ```
    pub fn list_globals(self) -> impl Iterator<Item = GlobalInfo<'a>> + use<'a> {
        (0..self.count(Section::Globals)).filter_map(move |index| GlobalInfo::new(self, index))
    }

    pub(in crate::vm) fn list_symbols(
        self,
        section: Section,
    ) -> impl Iterator<Item = FunctionInfo<'a>> + use<'a> {
        let texts = (0..).map_while(move |index| self.record_text(section, index));
        texts.map(move |text| FunctionInfo::new(self, Symbol::parse(text)))
    }
}

impl<'a> FunctionInfo<'a> {
    pub(in crate::vm) fn new(image: Image<'a>, symbol: Symbol<'a>) -> Self {
        Self { image, symbol }
    }

    /// The name. That of a host type's method is `Type::method`.
    pub fn name(self) -> &'a str {
        self.symbol.name
    }

    /// The types of the parameters.
    pub fn parameters(self) -> impl Iterator<Item = TypeInfo<'a>> + use<'a> {
        let mut types = self.list_types();
        types.next_back();
        types
    }

    /// The type of the result.
    pub fn result(self) -> TypeInfo<'a> {
        self.list_types().next_back().unwrap_or(TypeInfo::from_code(self.image, 'v'))
    }

    /// The types of the parameters, and then of the result.
    pub(in crate::vm) fn list_types(
        self,
    ) -> impl DoubleEndedIterator<Item = TypeInfo<'a>> + Clone + use<'a> {
        self.symbol.split_prefix().1.chars().map(move |code| TypeInfo::from_code(self.image, code))
    }

    pub(in crate::vm) fn is_exported(self) -> bool {
        self.symbol.signature.last().is_some_and(|&result| result != Symbol::INTERNAL)
    }
}

impl<'a> GlobalInfo<'a> {
    /// The global that has record `index`, unless that is the second record of a global.
    pub(in crate::vm) fn new(image: Image<'a>, index: u32) -> Option<Self> {
        let record: Global = image.record(Section::Globals, index)?;
        let symbol = image.symbol(record.symbol);
        (!symbol.name.is_empty()).then_some(Self { image, symbol, record, index })
    }

    /// The name. That of a module's global is `module::name`.
    pub fn name(self) -> &'a str {
        self.symbol.name
    }

    /// Whether the script declares it `mut`.
    pub fn is_mutable(self) -> bool {
        self.record.mutable
    }

    /// The type.
    pub fn ty(self) -> TypeInfo<'a> {
        TypeInfo::from_code(self.image, self.get_code())
    }

    /// The name of each bank that it has slots in, and the index of the first, for a disassembly.
    #[doc(hidden)]
    pub fn list_first_slots(self) -> impl Iterator<Item = (&'static str, u32)> {
        let counts = self.ty().count_slots();
        self.get_first_slots(counts).into_iter().flat_map(move |first| {
            let scalar = (counts.0 != 0).then_some(("scalar", first.scalars));
            scalar.into_iter().chain((counts.1 != 0).then_some(("reference", first.refs)))
        })
    }

    pub(in crate::vm) fn get_code(self) -> char {
        self.symbol.split_prefix().1.chars().next().unwrap_or('?')
    }

    /// The index of its first slot in each bank, for a value that takes `slot_counts`.
    pub(in crate::vm) fn get_first_slots(self, slot_counts: (u32, u32)) -> Option<PerBank<u32>> {
        let slot = self.record.slot;
        Some(match slot_counts {
            (_, 0) => PerBank { scalars: slot, refs: 0 },
            (0, _) => PerBank { scalars: 0, refs: slot },
            _ => {
                let second: Global = self.image.record(Section::Globals, self.index + 1)?;
                PerBank { scalars: slot, refs: second.slot }
            }
        })
    }
}

impl fmt::Display for FunctionInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "fn {}", self.name())?;
        Printer::new(f).write_signature(&mut self.list_types())
    }
}

impl fmt::Display for GlobalInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keyword = if self.is_mutable() { "let mut" } else { "let" };
        write!(f, "{keyword} {}: {}", self.name(), self.ty())
    }
}
