//! An image together with what messages about it need.

use std::fmt;
use std::sync::OnceLock;

use annotate_snippets::Level;
use hakmem_core::bytecode::{LIBRARY_PREFIX, OwnedImage};
use hakmem_core::vm::{Frame, Image, Trap};

use crate::debug_info::DebugInfo;
use crate::diagnostic::{Diagnostic, Problem, render_problems};
use crate::disassembly::{Listing, shorten_line};
use crate::source::{Source, Span};
use crate::source_map::SourceMap;

/// What the passes produce.
pub(crate) struct Output {
    pub image: Vec<u8>,
    pub source_map: SourceMap,
    pub warnings: Vec<Problem>,
    pub tests: Vec<String>,
}

/// The result of [`Compiler::compile_detailed`](crate::Compiler::compile_detailed).
///
/// ```
/// let compilation = crowny_compiler::Compiler::new().compile_detailed("print(1);")?;
/// assert_eq!(compilation.image(), crowny_compiler::compile("print(1);")?);
/// # Ok::<(), crowny_compiler::Error>(())
/// ```
#[derive(Clone)]
pub struct Compilation {
    image: Vec<u8>,
    /// Verifying takes time for the whole image, so messages about it share one copy.
    verified_image: OnceLock<OwnedImage>,
    warnings: Vec<Diagnostic>,
    tests: Vec<String>,
    source: Source<'static>,
    source_map: SourceMap,
    script_name: String,
}

impl Compilation {
    pub(crate) fn new(
        Output { image, source_map, warnings, tests }: Output,
        source: Source,
        script_name: &str,
    ) -> Self {
        let warnings = render_problems(Level::WARNING, warnings, &source, script_name);
        Self {
            image,
            verified_image: OnceLock::new(),
            warnings,
            tests,
            source: source.into_owned(),
            source_map,
            script_name: script_name.to_owned(),
        }
    }

    /// The bytes of the image.
    ///
    /// ```
    /// let compilation = crowny_compiler::Compiler::new().compile_detailed("print(1);")?;
    /// assert!(hakmem_core::vm::Image::new(compilation.image()).is_ok());
    /// # Ok::<(), crowny_compiler::Error>(())
    /// ```
    pub fn image(&self) -> &[u8] {
        &self.image
    }

    /// What is legal but probably a mistake, in source order.
    ///
    /// ```
    /// let script = "fn f() { let total = 1; }";
    /// let compilation = crowny_compiler::Compiler::new().compile_detailed(script)?;
    /// assert_eq!(compilation.warnings()[0].position(), Some((1, 14)));
    /// # Ok::<(), crowny_compiler::Error>(())
    /// ```
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The names of the `#[test]` functions in the image. See [`Compiler::tests`](crate::Compiler::tests).
    pub fn tests(&self) -> &[String] {
        &self.tests
    }

    /// The file name, the number and the text of the line of the instruction at `position`.
    ///
    /// ```
    /// let compilation = crowny_compiler::Compiler::new().compile_detailed("print(1);")?;
    /// assert_eq!(compilation.find_line(0), Some(("script", 1, "print(1);")));
    /// # Ok::<(), crowny_compiler::Error>(())
    /// ```
    pub fn find_line(&self, position: u32) -> Option<(&str, u32, &str)> {
        // The end of the top level has the default span, which is in no file of the script.
        let span = self.source_map.find_spans(position).next()?.filter(|span| span.end != 0)?;
        let file = self.source.find_file(span);
        let line = file.find_line(span.start);
        Some((&file.name, line, file.get_line_text(line)?))
    }

    /// A `trap` of this image, with its source line, a caret and the position of each call.
    ///
    /// ```
    /// # use hakmem_core::vm::{Error, Image, Vm};
    /// let script = "let parts = 0;\nlet share = 100 / parts;";
    /// let compilation = crowny_compiler::Compiler::new().compile_detailed(script)?;
    /// let mut vm = Vm::builder(Image::new(compilation.image())?, &std::alloc::System).load()?;
    /// let Err(Error::Trap(trap)) = vm.run() else { panic!() };
    /// assert!(compilation.describe_trap(&trap).to_string().contains("2 | let share = 100 / parts;"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn describe_trap(&self, trap: &Trap) -> Diagnostic {
        let image = self.get_verified_image();
        let positions = trap.instruction_indexes().iter();
        let mut frames = positions
            .flat_map(|&position| {
                image.frames_at(position).zip(self.source_map.find_spans(position))
            })
            .filter(|(frame, _)| !frame.function.starts_with(LIBRARY_PREFIX));
        let mut problem = match frames.next() {
            Some((_, Some(span))) => Problem::new(span, trap.to_string()),
            _ => Problem::unplaced(trap.to_string()),
        };
        for (frame, span) in frames {
            let Some(span @ Span { start, .. }) = span else { continue };
            let file = self.source.find_file(span);
            let (name, line, column) = (&file.name, file.find_line(start), file.find_column(start));
            let caller = Frame { line: None, ..frame };
            problem = problem.add_note(format!("called from {caller} at {name}:{line}:{column}"));
        }
        if trap.omitted_frames() > 0 {
            problem = problem.add_note(format!("and {} more calls", trap.omitted_frames()));
        }
        problem.render(Level::ERROR, &self.source, &self.script_name)
    }

    /// As [`disassemble`](crate::disassemble), with the lines of every module.
    ///
    /// ```
    /// let compiler = crowny_compiler::Compiler::new().modules(|_| Ok("print(42);"));
    /// let listing = compiler.compile_detailed("mod answer;")?.disassemble().to_string();
    /// assert!(listing.contains("1 | print(42);"));
    /// # Ok::<(), crowny_compiler::Error>(())
    /// ```
    pub fn disassemble(&self) -> impl fmt::Display {
        let find_line = |position, _| Some(shorten_line(self.find_line(position)?.2));
        Listing { image: self.get_verified_image(), find_line: Box::new(find_line) }
    }

    /// What `crowny dap` needs, if this is a [debug build](crate::Compiler::debug).
    #[doc(hidden)]
    pub fn debug_info(&self) -> Option<DebugInfo<'_>> {
        let Self { source, source_map, .. } = self;
        let symbols = source_map.symbols.as_ref()?;
        Some(DebugInfo { image: self.get_verified_image(), symbols, source, source_map })
    }

    fn get_verified_image(&self) -> Image<'_> {
        let verify = || OwnedImage::new(&self.image).expect("the compiler's images are valid");
        self.verified_image.get_or_init(verify).as_image()
    }
}

impl fmt::Debug for Compilation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compilation").field("warnings", &self.warnings).finish_non_exhaustive()
    }
}
