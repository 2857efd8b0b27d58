//! Errors and warnings: what the passes raise, and what the caller gets.

use std::fmt;

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};

use crate::limits::MAX_SOURCE_SIZE;
use crate::source::{DecodeError, Source, Span};

/// One fault in a script, as a pass raises it. Boxed, to keep the frames of recursive passes small.
#[derive(Clone, Debug)]
pub(crate) struct Problem(Box<Details>);

#[derive(Clone, Debug, Default)]
pub(crate) struct Details {
    pub message: String,
    pub span: Option<Span>,
    pub label: Option<String>,
    /// The name of the file, if there is no `span`.
    pub file_name: Option<String>,
    pub related: Vec<(Span, String)>,
    pub notes: Vec<String>,
    pub help: Option<String>,
}

impl From<DecodeError> for Problem {
    fn from(error: DecodeError) -> Self {
        match error {
            DecodeError::TooLarge => {
                let limit = MAX_SOURCE_SIZE >> 20;
                Self::unplaced(format!("the script is over the limit of {limit} MiB"))
            }
            DecodeError::NotUtf8 { line, byte } => {
                Self::unplaced(format!("the script is not UTF-8: line {line} has byte {byte:#04x}"))
                    .help("save the file with the UTF-8 encoding")
            }
        }
    }
}

impl Problem {
    #[cold]
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), span: Some(span), ..Details::default() }))
    }

    /// A fault of the file as a whole.
    pub fn unplaced(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), ..Details::default() }))
    }

    /// Names the file of a fault that has no span. By default that is the root script.
    pub fn in_file(mut self, name: String) -> Self {
        self.0.file_name = Some(name);
        self
    }

    pub fn into_details(self) -> Details {
        *self.0
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    /// Text beside the caret.
    pub fn label(mut self, text: impl Into<String>) -> Self {
        self.0.label = Some(text.into());
        self
    }

    /// Another span, in any file, that explains the first.
    pub fn related(mut self, span: Span, text: impl Into<String>) -> Self {
        self.0.related.push((span, text.into()));
        self
    }

    pub fn add_note(mut self, text: String) -> Self {
        self.0.notes.push(text);
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.0.help = Some(text.into());
        self
    }

    /// As [`help`](Self::help), if there is any `advice` and no help yet.
    pub fn or_help(mut self, advice: Option<impl Into<String>>) -> Self {
        self.0.help = self.0.help.or(advice.map(Into::into));
        self
    }

    /// Unless it has help, suggests the close candidate that `name` most likely misspells.
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        // Edit distance is quadratic in the length.
        const LONGEST: usize = 64;
        let lowercase = name.to_lowercase();
        let tolerance = name.chars().count().div_ceil(3);
        let closest = candidates
            .into_iter()
            .filter(|other| other.len() <= LONGEST && other.len().abs_diff(name.len()) <= 4)
            .map(|other| (strsim::osa_distance(&lowercase, &other.to_lowercase()), other))
            .filter(|&(distance, other)| distance <= tolerance && distance < other.chars().count())
            .min();
        self.or_help(closest.map(|(_, other)| format!("did you mean `{other}`?")))
    }

    /// `script_name` names the file of a problem that has no span and no file name.
    pub fn render(self, level: Level, source: &Source, script_name: &str) -> Diagnostic {
        let Details { message, span, label, file_name, related, notes, help } = self.into_details();
        let file = span.map(|span| source.find_file(span));
        let file_name = file.map_or(file_name.as_deref().unwrap_or(script_name), |file| &file.name);

        let primary = span.map(|span| (AnnotationKind::Primary, span, label.as_deref()));
        let context =
            related.iter().map(|(span, text)| (AnnotationKind::Context, *span, Some(&**text)));
        let annotations = Vec::from_iter(primary.into_iter().chain(context));
        let get_file_start = |span| source.find_file(span).get_start();
        let snippets = annotations
            .chunk_by(|a, b| get_file_start(a.1) == get_file_start(b.1))
            .map(|annotations| build_snippet(source, annotations));
        let report = [level
            .primary_title(&message)
            .elements(span.is_none().then(|| Origin::path(file_name)))
            .elements(snippets)
            .elements(notes.iter().map(|text| Level::NOTE.message(text)))
            .elements(help.iter().map(|text| Level::HELP.message(text)))];
        let [plain, coloured] =
            [Renderer::plain(), Renderer::styled()].map(|it| it.render(&report));
        let position = file
            .zip(span)
            .map(|(file, Span { start, .. })| (file.find_line(start), file.find_column(start)));
        Diagnostic {
            message: message.clone(),
            file_name: file_name.into(),
            position,
            plain,
            coloured,
        }
    }
}

/// Only the annotated lines of one file, since the renderer's time depends on all that it is given.
fn build_snippet<'a>(
    source: &'a Source,
    annotations: &[(AnnotationKind, Span, Option<&'a str>)],
) -> Element<'a> {
    let file = source.find_file(annotations[0].1);
    let offsets = annotations.iter().flat_map(|(_, span, _)| [span.start, span.end]);
    let lines = offsets.map(|offset| file.find_line(offset));
    let (first_line, last_line) =
        lines.fold((u32::MAX, 0), |(min, max), line| (min.min(line), max.max(line)));
    let [first, last] =
        [first_line, last_line].map(|line| file.get_line_offsets(line).unwrap_or_default());
    let annotations = annotations.iter().map(|&(kind, span, label)| {
        kind.span((span.start - first.start) as usize..(span.end - first.start) as usize)
            .label(label)
    });
    let snippet = Snippet::source(file.get_text(first.start..last.end)).path(&*file.name);
    snippet.line_start(first_line as usize).annotations(annotations).into()
}

/// Renders `problems` in source order.
pub(crate) fn render_problems(
    level: Level,
    mut problems: Vec<Problem>,
    source: &Source,
    script_name: &str,
) -> Vec<Diagnostic> {
    problems.sort_by_key(|problem| problem.span().map(|span| span.start));
    problems.into_iter().map(|problem| problem.render(level.clone(), source, script_name)).collect()
}

/// Why a script does not compile.
///
/// It displays each fault with its source line and a caret. The alternate form, `{:#}`, adds
/// terminal colours.
///
/// ```
/// let error = crowny_compiler::compile("let count = 1;\nprint(cuont);").unwrap_err();
/// assert!(error.to_string().contains("did you mean `count`?"));
/// ```
#[derive(Clone)]
pub struct Error {
    diagnostics: Vec<Diagnostic>,
}

/// One fault of an [`Error`], or a warning. It displays as an [`Error`] does.
///
/// ```
/// let error = crowny_compiler::compile("let x = 1;\nlet y = x + true;").unwrap_err();
/// let fault = &error.diagnostics()[0];
/// assert_eq!(fault.position(), Some((2, 13)));
/// assert_eq!(fault.message(), "expected `int`, found `bool`");
/// ```
#[derive(Clone, Debug)]
pub struct Diagnostic {
    message: String,
    file_name: String,
    position: Option<(u32, u32)>,
    plain: String,
    coloured: String,
}

impl Diagnostic {
    /// The fault, in one line.
    ///
    /// ```
    /// let error = crowny_compiler::compile("print(total);").unwrap_err();
    /// assert_eq!(error.diagnostics()[0].message(), "cannot find `total`");
    /// ```
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The name of the script or the module that it is in.
    ///
    /// ```
    /// let compiler = crowny_compiler::Compiler::new().modules(|_| Ok("print(total);"));
    /// let error = compiler.compile("mod report;").unwrap_err();
    /// assert_eq!(error.diagnostics()[0].file_name(), "report.cy");
    /// ```
    pub fn file_name(&self) -> &str {
        &self.file_name
    }

    /// The line and the character in it, both from 1. A fault of the whole file has none.
    ///
    /// ```
    /// let position = |script: &[u8]| {
    ///     crowny_compiler::compile(script).unwrap_err().diagnostics()[0].position()
    /// };
    /// assert_eq!(position(b"\nprint(total);"), Some((2, 7)));
    /// assert_eq!(position(b"\xFF is not UTF-8"), None);
    /// ```
    pub fn position(&self) -> Option<(u32, u32)> {
        self.position
    }
}

impl Error {
    pub(crate) fn new(problems: Vec<Problem>, source: &Source, script_name: &str) -> Self {
        Self { diagnostics: render_problems(Level::ERROR, problems, source, script_name) }
    }

    /// The faults in source order. There is at least one.
    ///
    /// ```
    /// let error = crowny_compiler::compile("print(a);\nprint(b);").unwrap_err();
    /// let messages: Vec<_> = error.diagnostics().iter().map(|fault| fault.message()).collect();
    /// assert_eq!(messages, ["cannot find `a`", "cannot find `b`"]);
    /// ```
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if f.alternate() { &self.coloured } else { &self.plain })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.diagnostics.iter().enumerate() {
            if index > 0 {
                f.write_str("\n\n")?;
            }
            fmt::Display::fmt(diagnostic, f)?;
        }
        Ok(())
    }
}

/// The same text as `Display`, so that `unwrap` and `?` in `main` show the source line.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}
