//! The requests about a document.

use std::collections::HashMap;

use crowny_compiler::editor::{self, Description, Edit, RenameError};
use lsp_server::{ErrorCode, ResponseError};
use lsp_types::{
    CompletionItem, CompletionParams, CompletionRequest, CompletionResponse, Definition,
    DefinitionParams, DefinitionRequest, DefinitionResponse, DocumentFormattingParams,
    DocumentFormattingRequest, Hover, HoverParams, HoverRequest, Location, LspRequestMethod,
    MarkupContent, MarkupKind, Position, PrepareRenameParams, PrepareRenameRequest,
    PrepareRenameResult, Range, RenameParams, RenameRequest, TextEdit, WorkspaceEdit,
};
use serde_json::{Value, json};

use super::conversions::{convert_kind, convert_range, read_cursor, uri_to_path};
use super::server::{Server, create_error};

type Answer<T> = Result<Option<T>, ResponseError>;

fn report_refusal(error: RenameError) -> ResponseError {
    create_error(ErrorCode::RequestFailed, error)
}

impl Server {
    pub fn answer_query(
        &self,
        method: LspRequestMethod,
        parameters: Value,
    ) -> Result<Value, ResponseError> {
        use LspRequestMethod as Method;
        match method {
            Method::TextDocumentHover => self.call::<HoverRequest>(Self::hover, parameters),
            Method::TextDocumentDefinition => {
                self.call::<DefinitionRequest>(Self::find_definitions, parameters)
            }
            Method::TextDocumentCompletion => {
                self.call::<CompletionRequest>(Self::complete, parameters)
            }
            Method::TextDocumentPrepareRename => {
                self.call::<PrepareRenameRequest>(Self::prepare_rename, parameters)
            }
            Method::TextDocumentRename => self.call::<RenameRequest>(Self::rename, parameters),
            Method::TextDocumentFormatting => {
                self.call::<DocumentFormattingRequest>(Self::format, parameters)
            }
            _ => {
                Err(create_error(ErrorCode::MethodNotFound, format!("`{method}` is not supported")))
            }
        }
    }

    fn call<R: lsp_types::Request>(
        &self,
        handler: fn(&Self, R::Params) -> Result<R::Result, ResponseError>,
        parameters: Value,
    ) -> Result<Value, ResponseError> {
        let parameters = serde_json::from_value(parameters);
        let parameters =
            parameters.map_err(|error| create_error(ErrorCode::InvalidParams, error))?;
        handler(self, parameters).map(|result| json!(result))
    }

    fn hover(&self, parameters: HoverParams) -> Answer<Hover> {
        let (path, position) = read_cursor(&parameters.text_document_position_params);
        Ok(self.workspace.describe(&path, position).map(|(range, description)| {
            let Description { code, documentation } = description;
            // The fence is longer than any run of backticks in `code`.
            let fence = "`".repeat(3 + code.matches('`').count());
            let value = format!("{fence}crowny\n{code}\n{fence}\n{documentation}");
            let contents = MarkupContent { kind: MarkupKind::Markdown, value }.into();
            Hover { contents, range: Some(convert_range(range)) }
        }))
    }

    fn find_definitions(&self, parameters: DefinitionParams) -> Answer<DefinitionResponse> {
        let (path, position) = read_cursor(&parameters.text_document_position_params);
        let locations = self.workspace.find_definitions(&path, position).into_iter();
        Ok(Some(
            Definition::LocationList(locations.map(|it| self.convert_location(it)).collect())
                .into(),
        ))
    }

    fn complete(&self, parameters: CompletionParams) -> Answer<CompletionResponse> {
        let (path, position) = read_cursor(&parameters.text_document_position_params);
        let items = self.workspace.complete(&path, position).into_iter().map(|it| CompletionItem {
            label: it.label,
            kind: Some(convert_kind(it.kind)),
            detail: Some(it.detail).filter(|detail| !detail.is_empty()),
            ..CompletionItem::default()
        });
        Ok(Some(CompletionResponse::CompletionItemList(items.collect())))
    }

    fn prepare_rename(&self, parameters: PrepareRenameParams) -> Answer<PrepareRenameResult> {
        let (path, position) = read_cursor(&parameters.text_document_position_params);
        let range = self.workspace.prepare_rename(&path, position).map_err(report_refusal)?;
        Ok(Some(convert_range(range).into()))
    }

    fn rename(&self, parameters: RenameParams) -> Answer<WorkspaceEdit> {
        let (path, position) = read_cursor(&parameters.text_document_position_params);
        let edits = self.workspace.rename(&path, position, &parameters.new_name);
        let mut changes = HashMap::<_, Vec<_>>::new();
        for Edit { location, text } in edits.map_err(report_refusal)? {
            let Location { uri, range } = self.convert_location(location);
            changes.entry(uri).or_default().push(TextEdit { range, new_text: text });
        }
        Ok(Some(WorkspaceEdit { changes: Some(changes), ..WorkspaceEdit::default() }))
    }

    /// A document that does not parse is left as it is, since its diagnostics already say why.
    fn format(&self, parameters: DocumentFormattingParams) -> Answer<Vec<TextEdit>> {
        let Some(text) = self.workspace.get_buffer(&uri_to_path(&parameters.text_document.uri))
        else {
            return Err(create_error(ErrorCode::InvalidParams, "the document is not open"));
        };
        Ok(editor::format(text, "")
            .ok()
            .map(|formatted| Vec::from_iter(replace_lines(text, &formatted))))
    }
}

/// Replaces the lines between the common start and the common end, so that a cursor outside stays put.
fn replace_lines(old: &str, new: &str) -> Option<TextEdit> {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let suffixes = old[start..].iter().rev().zip(new[start..].iter().rev());
    let suffix_length = suffixes.take_while(|(a, b)| a == b).count();
    let find_end = |lines: &[&str]| {
        let text = lines.concat().replace("\r\n", "\n");
        let last_line = text.rsplit(['\n', '\r']).next().unwrap_or_default();
        let line = text.matches(['\n', '\r']).count() as u32;
        Position { line, character: last_line.encode_utf16().count() as u32 }
    };
    (old != new).then(|| TextEdit {
        range: Range {
            start: find_end(&old[..start]),
            end: find_end(&old[..old.len() - suffix_length]),
        },
        new_text: new[start..new.len() - suffix_length].concat(),
    })
}
