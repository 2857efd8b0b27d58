//! Collects the sections of an image, and writes them out.

use std::hash::Hash;

use foldhash::HashMap;
use hakmem_core::bytecode::{
    self, ArrayKind, ArrayRecord, FormatRecord, Function, Global, Header, Inlined, Instruction,
    Line, MAX_IMAGE_SIZE, Op, Record, Section, TextOffset, Type, encode_length,
};

use crate::ir::Site;

/// The image would exceed [`MAX_IMAGE_SIZE`].
#[derive(Debug)]
pub struct ImageTooLarge;

/// The exact sites of an image's code.
#[derive(Clone, Default)]
pub struct SiteLog {
    /// The position and the site of each instruction.
    pub instructions: Vec<(u32, LoggedSite)>,
    /// [`Site::inlined`] is 1 + an index into this.
    pub inlined_calls: Vec<LoggedSite>,
}

/// The fields of a [`Site`] that lead to its spans. The log is a large share of the compiler's memory.
#[derive(Clone, Copy)]
pub struct LoggedSite {
    pub inlined: u32,
    pub span: u32,
}

impl From<Site> for LoggedSite {
    fn from(Site { inlined, span, .. }: Site) -> Self {
        Self { inlined, span }
    }
}

/// The bytes of each [`Section`].
#[derive(Default)]
struct Sections([Vec<u8>; Section::NUMBER_LIMIT]);

impl Sections {
    #[inline]
    fn count(&self, section: Section) -> u32 {
        (self.0[section as usize].len() / section.record_size()) as u32
    }

    /// Appends a record and returns its index.
    #[inline]
    fn push(&mut self, section: Section, record: impl Record) -> u32 {
        record.write(&mut self.0[section as usize]);
        self.count(section) - 1
    }

    /// Appends a string to the text section.
    fn append_text(&mut self, string: &[u8]) -> TextOffset {
        let start = self.count(Section::Text);
        let text = &mut self.0[Section::Text as usize];
        text.extend(encode_length(string.len()));
        text.extend_from_slice(string);
        TextOffset { start }
    }

    /// The index of a record, which is appended unless `known` has it.
    fn intern<R>(&mut self, section: Section, known: &mut HashMap<R, u32>, record: R) -> u32
    where
        R: Record + Eq + Hash,
    {
        *known.entry(record).or_insert_with(|| self.push(section, record))
    }
}

/// The signature of a symbol whose types all have letters.
pub fn spell_signature(parameters: impl IntoIterator<Item = Type>, result: Type) -> String {
    parameters.into_iter().chain([result]).map(|ty| char::from(ty as u8)).collect()
}

/// The most bytes in a literal that is hashed at each use.
const SHORT_LITERAL: usize = 64;

#[derive(Default)]
pub struct ImageWriter<'a> {
    /// Filled if the front end sets it.
    pub site_log: Option<SiteLog>,
    strip: bool,
    globals: [u32; 2],
    sections: Sections,
    constants: HashMap<i64, u32>,
    divisors: HashMap<i64, u32>,
    literals: HashMap<&'a str, u32>,
    /// Avoids hashing a long constant at each use.
    literals_by_address: HashMap<*const str, u32>,
    /// The index of each read-only array, by its kind and the address of its elements.
    arrays: HashMap<(u8, *const [u8]), u32>,
    string_arrays: HashMap<*const [&'a str], u32>,
    /// The bits of the features that the instructions require.
    features: u16,
    /// Where the current function starts, and the site of its last instruction.
    entry: u32,
    site: Option<Site>,
}

impl<'a> ImageWriter<'a> {
    /// `globals` is the number of globals in each bank.
    pub fn new(globals: [u32; 2], strip: bool) -> Self {
        Self { strip, globals, ..Self::default() }
    }

    /// Appends a symbol to the text section. `parameters` is empty for a global.
    pub fn add_symbol(
        &mut self,
        name: &str,
        parameters: impl IntoIterator<Item = Type>,
        result: Type,
    ) -> TextOffset {
        self.add_described_symbol(name, &spell_signature(parameters, result))
    }

    /// As [`add_symbol`](Self::add_symbol), with the text that follows the colon.
    pub fn add_described_symbol(&mut self, name: &str, signature: &str) -> TextOffset {
        let symbol = format!("{name}:{signature}");
        // Nothing names the top level, so its symbol is empty.
        self.sections.append_text(if name.is_empty() { &[] } else { symbol.as_bytes() })
    }

    /// Appends a record to the types section.
    pub fn add_type(&mut self, record: &str) {
        let offset = self.sections.append_text(record.as_bytes());
        self.sections.push(Section::Types, offset);
    }

    /// Declares a host function, and returns its index.
    pub fn add_import(&mut self, symbol: TextOffset) -> u32 {
        self.sections.push(Section::Imports, symbol)
    }

    /// Makes the global at index `slot` of its bank accessible to the host.
    pub fn export_global(&mut self, symbol: TextOffset, slot: u32, mutable: bool) {
        self.sections.push(Section::Globals, Global { slot, mutable, symbol });
    }

    pub fn intern_constant(&mut self, bits: i64) -> u32 {
        self.sections.intern(Section::Constants, &mut self.constants, bits)
    }

    /// The index of a divisor that has been reserved.
    pub fn intern_divisor(&mut self, divisor: i64) -> u16 {
        self.sections.intern(Section::Divisors, &mut self.divisors, divisor) as u16
    }

    pub fn intern_literal(&mut self, text: &'a str) -> u32 {
        let mut intern = || {
            *self.literals.entry(text).or_insert_with(|| {
                let offset = self.sections.append_text(text.as_bytes());
                self.sections.push(Section::Literals, offset)
            })
        };
        match text.len() {
            ..=SHORT_LITERAL => intern(),
            _ => *self.literals_by_address.entry(text).or_insert_with(intern),
        }
    }

    /// The operand of `LoadData` for an array of `kind` whose little-endian elements are `bytes`.
    pub fn intern_data(&mut self, kind: ArrayKind, bytes: &'a [u8]) -> u32 {
        *self.arrays.entry((kind as u8, bytes)).or_insert_with(|| {
            let len = bytes.len() / kind.packed_size().expect("references are not packed");
            let start = self.sections.count(Section::Data);
            self.sections.0[Section::Data as usize].extend_from_slice(bytes);
            self.sections
                .push(Section::Arrays, ArrayRecord { start, len: len as u32, kind: kind as u8 })
        })
    }

    /// The operand of `LoadData` for an array of `strings`.
    pub fn intern_string_array(&mut self, strings: &'a [&'a str]) -> u32 {
        if let Some(&index) = self.string_arrays.get(&std::ptr::from_ref(strings)) {
            return index;
        }
        // The elements are consecutive literals. Each shares its text with any equal literal.
        let indexes = Vec::from_iter(strings.iter().map(|string| self.intern_literal(string)));
        let (count, len) = (self.sections.count(Section::Literals), indexes.len() as u32);
        let start = match indexes.first() {
            Some(&first) if indexes.iter().copied().eq(first..first + len) => first,
            _ => {
                for index in indexes {
                    let offset = index as usize * TextOffset::SIZE;
                    let literals = &mut self.sections.0[Section::Literals as usize];
                    literals.extend_from_within(offset..offset + TextOffset::SIZE);
                }
                count
            }
        };
        let record = ArrayRecord { start, len, kind: ArrayKind::Refs as u8 };
        let index = self.sections.push(Section::Arrays, record);
        self.string_arrays.insert(strings, index);
        index
    }

    /// Records that a call at `site` is inlined, and returns [`Site::inlined`] for its code.
    pub fn add_inlined_call(&mut self, function: u32, site: Site) -> u32 {
        if let Some(log) = &mut self.site_log {
            log.inlined_calls.push(site.into());
        }
        let record = Inlined { function, line: site.line, parent: site.inlined };
        1 + self.sections.push(Section::Inlined, record)
    }

    #[inline]
    pub fn add_instruction(&mut self, instruction: Instruction, mut site: Site) {
        let position = self.sections.count(Section::Code);
        if let Some(log) = &mut self.site_log {
            log.instructions.push((position, site.into()));
        }
        if let Some(format) = site.operand_format.take() {
            self.sections
                .push(Section::OperandFormats, FormatRecord { position, format: format as u32 });
        }
        if self.site.replace(site) != Some(site) {
            let Site { line, inlined, .. } = site;
            self.sections.push(Section::Lines, Line { position, line, inlined });
        }
        self.features |= instruction.op.feature().bit();
        let code = &mut self.sections.0[Section::Code as usize];
        instruction.encode().for_each(|word| code.extend_from_slice(&word));
    }

    /// Adds a function that consists of the instructions added since the previous function.
    pub fn end_function(&mut self, symbol: TextOffset, [scalars, refs]: [u32; 2]) {
        // The verifier requires a word for each global, even if its definition is unreachable. The
        // top level, which is the first function, gets the padding.
        for _ in self.sections.count(Section::Code)..self.globals[0].max(self.globals[1]) {
            self.add_instruction(
                Instruction::new(Op::Halt, 0, 0, 0),
                self.site.unwrap_or_default(),
            );
        }
        let (entry, end) = (self.entry, self.sections.count(Section::Code));
        self.sections
            .push(Section::Functions, Function { entry, len: end - entry, scalars, refs, symbol });
        (self.entry, self.site) = (end, None);
    }

    pub fn finish(mut self) -> Result<Vec<u8>, ImageTooLarge> {
        if self.strip {
            for section in [Section::Lines, Section::Inlined, Section::OperandFormats] {
                self.sections.0[section as usize].clear();
            }
        }
        let [globals, ref_globals] = self.globals;
        let mut image = Vec::new();
        Header { features: self.features, globals, ref_globals, ..Header::default() }
            .write_with_directory(|section| self.sections.0[section as usize].len(), &mut image);
        image.reserve_exact(self.sections.0.iter().map(Vec::len).sum());
        self.sections.0.into_iter().for_each(|section| image.extend(section));
        if image.len() > MAX_IMAGE_SIZE {
            return Err(ImageTooLarge);
        }
        bytecode::seal(&mut image);
        Ok(image)
    }
}
