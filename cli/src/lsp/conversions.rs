//! Conversions between the protocol's types and the compiler's.

use std::ops;
use std::path::{Path, PathBuf};

use crowny_compiler::editor::{self, SymbolKind};
use lsp_types::{CompletionItemKind, Position, Range, TextDocumentPositionParams, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// All but the separator and RFC 3986's unreserved characters.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Any other URI than a local file's becomes a relative path, which the workspace never reads from disk.
pub fn uri_to_path(Uri(uri): &Uri) -> PathBuf {
    let path = ["file:///", "file://localhost/"].iter().find_map(|prefix| uri.strip_prefix(prefix));
    let Some(path) = path else { return uri.into() };
    // On Windows, the drive comes first.
    let root = if cfg!(windows) { "" } else { "/" };
    format!("{root}{}", percent_decode_str(path).decode_utf8_lossy()).into()
}

pub fn path_to_uri(path: &Path) -> Uri {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    Uri(format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED)))
}

pub fn read_cursor(cursor: &TextDocumentPositionParams) -> (PathBuf, editor::Position) {
    let Position { line, character } = cursor.position;
    (uri_to_path(&cursor.text_document.uri), editor::Position { line, column: character })
}

pub fn convert_range(range: ops::Range<editor::Position>) -> Range {
    let [start, end] =
        [range.start, range.end].map(|it| Position { line: it.line, character: it.column });
    Range { start, end }
}

pub fn convert_kind(kind: SymbolKind) -> CompletionItemKind {
    match kind {
        SymbolKind::Constant => CompletionItemKind::Constant,
        SymbolKind::Enum => CompletionItemKind::Enum,
        SymbolKind::Field => CompletionItemKind::Field,
        SymbolKind::Function => CompletionItemKind::Function,
        SymbolKind::Keyword => CompletionItemKind::Keyword,
        SymbolKind::Method => CompletionItemKind::Method,
        SymbolKind::Module => CompletionItemKind::Module,
        SymbolKind::Struct | SymbolKind::Type => CompletionItemKind::Struct,
        SymbolKind::TypeParameter => CompletionItemKind::TypeParameter,
        SymbolKind::Global | SymbolKind::Label | SymbolKind::Local => CompletionItemKind::Variable,
        SymbolKind::Variant => CompletionItemKind::EnumMember,
    }
}
