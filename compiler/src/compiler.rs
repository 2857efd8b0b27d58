//! The options, and the passes in order.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bumpalo::Bump;

use crate::backend::Options;
use crate::build_script::run_build_step;
use crate::compilation::{Compilation, Output};
use crate::diagnostic::{Error, Problem};
use crate::lower::compile_program;
use crate::module_provider::{CargoWatcher, Modules, read_script};
use crate::source::Source;
use crate::syntax::{Loader, ModuleProvider, ast};
use crate::typeck::tree::{FunctionKind, Program};
use crate::typeck::types::Type;
use crate::typeck::{check, check_externs};

/// A compiler with options.
///
/// ```
/// use crowny_compiler::Compiler;
///
/// let compiler = Compiler::new().name("blink.cy").externs("extern fn led(on: bool);").strip(true);
/// assert!(compiler.compile("led(true);").is_ok());
///
/// let error = compiler.compile("led(1);").unwrap_err();
/// assert!(error.to_string().contains("blink.cy:1:5"));
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Compiler {
    name: Option<String>,
    externs: String,
    pub(crate) modules: Modules,
    includes_tests: bool,
    options: Options,
}

impl Compiler {
    /// A compiler that keeps line numbers, and knows no externs but the script's own.
    ///
    /// ```
    /// # use crowny_compiler::Compiler;
    /// assert_eq!(Compiler::new().compile("print(1);")?, crowny_compiler::compile("print(1);")?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn new() -> Self {
        Self::default()
    }

    /// What errors call the script. By default that is its path, or else `script`.
    ///
    /// ```
    /// # use crowny_compiler::Compiler;
    /// let error = Compiler::new().name("tenant 7").compile("let x = y;").unwrap_err();
    /// assert!(error.to_string().contains("tenant 7:1:9"));
    /// ```
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Adds `extern fn` lines that scripts need not write for themselves.
    ///
    /// An image imports only those that its script calls. A script's own function of the same name
    /// hides one.
    ///
    /// ```
    /// # use crowny_compiler::Compiler;
    /// let compiler = Compiler::new().externs("extern fn lookup(key: str) -> int;");
    /// assert!(compiler.compile(r#"print(lookup("limit") + 1);"#).is_ok());
    /// assert!(compiler.compile("lookup(1);").is_err());
    /// ```
    pub fn externs(mut self, declarations: &str) -> Self {
        self.externs.extend([declarations, "\n"]);
        self
    }

    /// Supplies the text of each `mod name;` by calling `load(name)` once. No file is then read.
    ///
    /// ```
    /// # use crowny_compiler::Compiler;
    /// let compiler = Compiler::new().modules(|name| match name {
    ///     "units" => Ok("pub const KILO = 1000;"),
    ///     _ => Err(std::io::ErrorKind::NotFound.into()),
    /// });
    /// assert!(compiler.compile("mod units; print(units::KILO);").is_ok());
    /// assert!(compiler.compile("mod secrets;").is_err());
    /// ```
    pub fn modules<T: Into<Vec<u8>>>(
        mut self,
        load: impl Fn(&str) -> io::Result<T> + Send + Sync + 'static,
    ) -> Self {
        self.modules = Modules::Callback(Arc::new(move |name| load(name).map(Into::into)));
        self
    }

    /// Reads each `mod name;` from `directory/name.cy`.
    ///
    /// By default a script's file has its modules beside it, and a string has none.
    ///
    /// ```
    /// # use crowny_compiler::Compiler;
    /// # let directory = tempfile::tempdir()?;
    /// std::fs::write(directory.path().join("units.cy"), "pub const KILO = 1000;")?;
    /// let script = "mod units; print(units::KILO);";
    /// assert!(Compiler::new().module_directory(directory.path()).compile(script).is_ok());
    /// assert!(Compiler::new().compile(script).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn module_directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.modules = Modules::Directory(directory.into());
        self
    }

    /// Whether to leave out what only a trap's message needs: lines, and which calls were inlined.
    ///
    /// ```
    /// # use crowny_compiler::Compiler;
    /// let image = |strip| Compiler::new().strip(strip).compile("print(1);");
    /// assert!(image(true)?.len() < image(false)?.len());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn strip(mut self, strip: bool) -> Self {
        self.options.strip = strip;
        self
    }

    /// Whether to compile the `#[test]` functions. By default they are only parsed.
    ///
    /// ```
    /// # use crowny_compiler::Compiler;
    /// let compilation = Compiler::new().tests(true).compile_detailed("#[test] fn passes() {}")?;
    /// assert_eq!(compilation.tests(), ["passes"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn tests(mut self, includes_tests: bool) -> Self {
        self.includes_tests = includes_tests;
        self
    }

    /// Whether to build for `crowny dap`: unoptimised, unstripped, and with a call of the debugger's
    /// agent before each statement. The image loads only in a VM that has an agent.
    ///
    /// ```
    /// # use crowny_compiler::Compiler;
    /// let image = |debug| Compiler::new().debug(debug).compile("print(1);");
    /// assert!(image(true)?.len() > image(false)?.len());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn debug(mut self, debug: bool) -> Self {
        self.options.debug = debug;
        self
    }

    /// Whether to inline and optimise, as by default. This is for testing the optimiser.
    #[doc(hidden)]
    pub fn optimise(mut self, optimise: bool) -> Self {
        self.options.skip_optimisation = !optimise;
        self
    }

    /// Compiles a script, given as a string or as the bytes of a file, to an image.
    ///
    /// ```
    /// # use crowny_compiler::Compiler;
    /// let image = Compiler::new().compile(b"fn twice(x: int) -> int { 2 * x }")?;
    /// assert!(hakmem_core::vm::Image::new(&image).is_ok());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compile(&self, source: impl AsRef<[u8]>) -> Result<Vec<u8>, Error> {
        self.run_passes(source.as_ref(), &self.modules, false, |output, _, _| output.image)
    }

    /// As [`compile`](Self::compile), and keeps the warnings and the source for messages.
    ///
    /// ```
    /// # use crowny_compiler::Compiler;
    /// let compilation = Compiler::new().compile_detailed("print(6 * 7);")?;
    /// assert!(compilation.warnings().is_empty());
    /// assert!(hakmem_core::vm::Image::new(compilation.image()).is_ok());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compile_detailed(&self, source: impl AsRef<[u8]>) -> Result<Compilation, Error> {
        self.run_passes(source.as_ref(), &self.modules, true, Compilation::new)
    }

    /// Compiles the script in a file to an image.
    ///
    /// ```
    /// # use crowny_compiler::Compiler;
    /// # let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("rule.cy");
    /// std::fs::write(&path, "let limit = tru;")?;
    /// let error = Compiler::new().compile_file(&path).unwrap_err();
    /// assert!(error.to_string().contains("rule.cy:1:13"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compile_file(&self, script: impl AsRef<Path>) -> Result<Vec<u8>, Error> {
        let (compiler, source) = self.open_file(script.as_ref())?;
        compiler.compile(source)
    }

    /// As [`build`](crate::build), with these options.
    ///
    /// ```
    /// # use crowny_compiler::Compiler;
    /// # let out_dir = tempfile::tempdir()?;
    /// # std::env::set_current_dir(&out_dir)?;
    /// # std::fs::write("filter.cy", "print(1);")?;
    /// # unsafe { std::env::set_var("OUT_DIR", out_dir.path()) };
    /// Compiler::new().strip(true).build("filter.cy")?;
    /// assert!(out_dir.path().join("filter.cyb").exists());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn build(&self, script: impl AsRef<Path>) -> Result<(), Error> {
        let path = script.as_ref();
        let compile = || {
            let (compiler, source) = self.open_file(path)?;
            let watcher = CargoWatcher(&compiler.modules);
            let compilation = compiler.run_passes(&source, &watcher, false, Compilation::new)?;
            for warning in compilation.warnings() {
                warning.to_string().lines().for_each(|line| println!("cargo::warning={line}"));
            }
            Ok(compilation.image().to_vec())
        };
        run_build_step(path, compile, report_file_error)
    }

    /// Reads the script at `path`, and returns it with a compiler whose defaults come from `path`.
    fn open_file(&self, path: &Path) -> Result<(Self, Vec<u8>), Error> {
        let source = read_script(path)
            .map_err(|error| report_file_error(path, format!("cannot read the script: {error}")))?;
        let mut compiler = self.clone();
        compiler.name.get_or_insert_with(|| path.to_string_lossy().into_owned());
        if let Modules::Unavailable = compiler.modules {
            compiler = compiler.module_directory(path.parent().unwrap_or(path));
        }
        Ok((compiler, source))
    }

    fn run_passes<T>(
        &self,
        bytes: &[u8],
        modules: &dyn ModuleProvider,
        records_spans: bool,
        finish: impl FnOnce(Output, Source, &str) -> T,
    ) -> Result<T, Error> {
        let arena = Bump::new();
        let mut source = Source::default();
        let output = self.check_program(bytes, modules, &mut source, &arena).and_then(
            |(program, warnings)| {
                self.generate_image(&program, warnings, &source, &arena, records_spans)
            },
        );
        match output {
            Ok(output) => Ok(finish(output, source, self.get_script_name())),
            Err(problems) => Err(Error::new(problems, &source, self.get_script_name())),
        }
    }

    /// Runs the passes after the front end.
    pub(crate) fn generate_image(
        &self,
        program: &Program,
        warnings: Vec<Problem>,
        source: &Source,
        arena: &Bump,
        records_spans: bool,
    ) -> Result<Output, Vec<Problem>> {
        let tests = list_tests(program)?;
        let (image, source_map) =
            compile_program(program, source, arena, self.options, records_spans)
                .map_err(|problem| vec![problem])?;
        Ok(Output { image, source_map, warnings, tests })
    }

    /// Runs the front end, adds each file to `source`, and returns the program and its warnings.
    pub(crate) fn check_program<'a>(
        &'a self,
        bytes: &'a [u8],
        modules: &dyn ModuleProvider,
        source: &mut Source<'a>,
        arena: &'a Bump,
    ) -> Result<(Program<'a>, Vec<Problem>), Vec<Problem>> {
        let tree_arena = &Bump::new();
        let mut loader = Loader { source, text_arena: arena, tree_arena };
        let ambient = self.load_externs(&mut loader)?;
        let modules = loader.load_program(self.get_script_name().into(), bytes, modules);
        let mut modules = modules.map_err(|problem| vec![problem])?;
        self.remove_tests(&mut modules);
        check(&modules, &ambient, tree_arena, arena)
    }

    pub(crate) fn load_externs<'s, 'a>(
        &'a self,
        loader: &mut Loader<'s, 'a>,
    ) -> Result<ast::Script<'s>, Vec<Problem>> {
        let ambient = loader.parse_file("externs".into(), "", self.externs.as_bytes());
        let ambient = ambient.map_err(|problem| vec![problem])?;
        check_externs(&ambient, loader.text_arena)?;
        Ok(ambient)
    }

    /// Unless tests are included, removes them before they can add imports or affect inlining.
    pub(crate) fn remove_tests(&self, modules: &mut [ast::Module]) {
        for module in modules {
            module.script.functions.retain(|function| self.includes_tests || !function.is_test);
        }
    }

    fn get_script_name(&self) -> &str {
        self.name.as_deref().unwrap_or("script")
    }
}

/// The names of the tests. Refuses a result that the runner would have to ignore.
fn list_tests(program: &Program) -> Result<Vec<String>, Vec<Problem>> {
    let tests = program.functions.iter().filter(|function| function.kind == FunctionKind::Test);
    let names = tests.map(|test| match test.signature.result {
        ty if ty == Type::Unit || ty.as_result().is_some() => Ok(test.signature.name.text.into()),
        ty => {
            let message = format!("a test returns `()` or a `Result`, not `{ty}`");
            Err(vec![Problem::new(test.signature.name.span, message)])
        }
    });
    names.collect()
}

fn report_file_error(path: &Path, message: impl Into<String>) -> Error {
    Error::new(vec![Problem::unplaced(message)], &Source::default(), &path.to_string_lossy())
}
