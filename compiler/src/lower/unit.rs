//! The state that is shared by all the functions of a program while they are lowered.

use bumpalo::Bump;
use foldhash::HashMap;
use hakmem_core::bytecode;

use super::call_graph::{self, Summary};
use super::function_table::{Callee, FunctionTable};
use super::layout::Layout;
use super::recorder::Recorder;
use crate::backend::{Backend, Options};
use crate::ir::Site;
use crate::source::{LineFinder, Source, Span};
use crate::source_map::SourceMap;
use crate::typeck::tree::{ExprKind, FunctionKind, Program};
use crate::typeck::types::Type;

pub struct Unit<'a> {
    pub program: &'a Program<'a>,
    /// Holds the constant data that lowering creates, until the image is finished.
    pub arena: &'a Bump,
    pub source: &'a Source<'a>,
    lines: LineFinder<'a>,
    /// Present if the caller asks for spans.
    pub source_map: Option<SourceMap>,
    /// Present in a debug build.
    pub recorder: Option<Recorder<'a>>,
    pub layout: Layout,
    pub summaries: Vec<Summary>,
    pub functions: FunctionTable<'a>,
    /// The function that each immutable global is known to hold, with no environment.
    pub global_functions: HashMap<usize, usize>,
    /// The discriminants of each unit-only enum that has been cast, unless they are consecutive.
    pub discriminant_tables: HashMap<Type<'a>, Option<&'a [u8]>>,
    pub backend: Backend<'a>,
    /// The number of tree nodes that may still be inlined. It keeps the image linear in the source.
    pub inlining_budget: usize,
    pub skip_optimisation: bool,
    strip: bool,
    print_import: Option<u32>,
}

fn find_global_functions(program: &Program) -> HashMap<usize, usize> {
    let mut functions = HashMap::default();
    program.top_level.expr.for_each_child(|statement| {
        if let ExprKind::LetGlobal(global, value) = statement.kind
            && let ExprKind::Closure(function, []) = value.kind
            && !program.globals[global].mutable
        {
            functions.insert(global, function);
        }
    });
    functions
}

impl<'a> Unit<'a> {
    /// Starts the image of `program`.
    pub fn new(
        program: &'a Program<'a>,
        layout: Layout,
        source: &'a Source<'a>,
        arena: &'a Bump,
        options: Options,
    ) -> Self {
        let summaries = call_graph::summarise(program);
        // Function 0 is the top level.
        let backend = Backend::new(layout.globals.counts, vec![true], options);

        let Options { skip_optimisation, strip, debug } = options;
        let mut unit = Self {
            program,
            arena,
            source,
            lines: source.line_finder(),
            source_map: None,
            recorder: debug.then(Recorder::default),
            layout,
            summaries,
            functions: FunctionTable::default(),
            global_functions: find_global_functions(program),
            discriminant_tables: HashMap::default(),
            backend,
            inlining_budget: if skip_optimisation { 0 } else { 20_000 + source.get_size() / 2 },
            skip_optimisation,
            strip,
            print_import: None,
        };
        for &(function, ty) in &program.inheritance.function_values {
            unit.link(Callee::Function(function));
            unit.functions.intern_signature(ty);
        }
        for (index, function) in program.functions.iter().enumerate() {
            if matches!(function.kind, FunctionKind::Exported | FunctionKind::Test) {
                unit.link(Callee::Function(index));
            }
        }
        unit
    }

    /// Returns the index of `callee` in the image, to which it is added on first use.
    pub fn link(&mut self, callee: Callee<'a>) -> u32 {
        let index = self.functions.intern(callee);
        if index as usize == self.backend.may_allocate.len() {
            let may_allocate =
                matches!(callee, Callee::Function(it) if self.summaries[it].allocates);
            self.backend.may_allocate.push(may_allocate);
        }
        index
    }

    #[inline]
    pub fn make_site(&mut self, span: Span, inlined: u32) -> Site {
        let number = self.source_map.as_mut().map_or(0, |map| map.add_span(span));
        Site::new(self.lines.line(span), inlined, number)
    }

    /// Records a call at `site` of code that `callee` names, and returns [`Site::inlined`] for it.
    pub fn add_inlined_call(&mut self, callee: Callee<'a>, site: Site) -> u32 {
        let index = if self.strip { 0 } else { self.link(callee) };
        self.backend.image.add_inlined_call(index, site)
    }

    /// Returns the index of the import that `print` calls, which is added on first use.
    pub fn import_print(&mut self) -> u32 {
        let image = &mut self.backend.image;
        *self.print_import.get_or_insert_with(|| {
            let symbol = image.add_symbol("print", [bytecode::Type::Str], bytecode::Type::Unit);
            image.add_import(symbol)
        })
    }
}
