//! The server's life cycle, its open documents, and their diagnostics.

use std::collections::BTreeMap;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use crowny_compiler::editor::{self, EXTERNS_FILE_NAME, Workspace};
use lsp_server::{ErrorCode, Message, Notification, Request, Response, ResponseError};
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, DidChangeTextDocumentParams,
    DidCloseTextDocumentParams, DidOpenTextDocumentParams, Location, LogMessageNotification,
    LogMessageParams, LspNotificationMethod, LspRequestMethod, MessageType,
    PublishDiagnosticsNotification, PublishDiagnosticsParams, TextDocumentContentChangeEvent, Uri,
};
use serde_json::{Value, from_value, json};

use super::conversions::{convert_range, path_to_uri, uri_to_path};

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Uninitialised,
    Running,
    ShutDown,
    Exited { was_shut_down: bool },
}

struct Document {
    /// As the client spells it.
    uri: Uri,
    version: i32,
    /// The files on which its last diagnostics depend, or `None` if those are out of date.
    dependencies: Option<Vec<PathBuf>>,
}

pub struct Server {
    pub state: State,
    pub workspace: Workspace,
    documents: BTreeMap<PathBuf, Document>,
}

pub fn create_error(code: ErrorCode, message: impl ToString) -> ResponseError {
    ResponseError { code: code as i32, message: message.to_string(), data: None }
}

fn send_notification<N: lsp_types::Notification>(parameters: N::Params) -> io::Result<()> {
    Message::from(Notification::new(N::METHOD.to_string(), parameters))
        .write(&mut io::stdout().lock())
}

fn log_error(message: String) -> io::Result<()> {
    send_notification::<LogMessageNotification>(LogMessageParams {
        kind: MessageType::Error,
        message,
    })
}

fn describe_server() -> Value {
    const FULL_TEXT: u8 = 1;
    json!({
        "serverInfo": { "name": "crowny", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": FULL_TEXT, "save": true },
            "hoverProvider": true,
            "definitionProvider": true,
            "completionProvider": { "triggerCharacters": [".", ":"] },
            "renameProvider": { "prepareProvider": true },
            "documentFormattingProvider": true,
        },
    })
}

impl Server {
    pub fn new(workspace: Workspace) -> Self {
        Self { state: State::Uninitialised, workspace, documents: BTreeMap::new() }
    }

    pub fn handle_message(&mut self, message: serde_json::Result<Message>) -> io::Result<()> {
        match message {
            Ok(Message::Request(Request { id, method, params })) => {
                let response_result = self.handle_request(&method, params);
                Message::from(Response { id, response_result }).write(&mut io::stdout().lock())
            }
            Ok(Message::Notification(Notification { method, params })) => self
                .handle_notification(&method, params)
                .or_else(|error| log_error(format!("ignored `{method}`: {error}"))),
            Ok(Message::Response(_)) => Ok(()),
            Err(error) => log_error(format!("ignored a message: {error}")),
        }
    }

    fn handle_request(&mut self, method: &str, parameters: Value) -> Result<Value, ResponseError> {
        match (self.state, method.into()) {
            (State::Uninitialised, LspRequestMethod::Initialize) => {
                self.state = State::Running;
                Ok(describe_server())
            }
            (State::Uninitialised, _) => {
                Err(create_error(ErrorCode::ServerNotInitialized, "expected `initialize` first"))
            }
            (State::Running, LspRequestMethod::Shutdown) => {
                self.state = State::ShutDown;
                Ok(Value::Null)
            }
            // A query changes nothing, so a panic in one leaves the server intact.
            (State::Running, method) => {
                panic::catch_unwind(AssertUnwindSafe(|| self.answer_query(method, parameters)))
                    .unwrap_or_else(|_| {
                        Err(create_error(ErrorCode::InternalError, "the analysis panicked"))
                    })
            }
            _ => Err(create_error(ErrorCode::InvalidRequest, "expected `exit` after `shutdown`")),
        }
    }

    fn handle_notification(&mut self, method: &str, parameters: Value) -> serde_json::Result<()> {
        use LspNotificationMethod as Method;
        match method.into() {
            Method::Exit => {
                self.state = State::Exited { was_shut_down: self.state == State::ShutDown }
            }
            _ if self.state != State::Running => {}
            Method::TextDocumentDidOpen => {
                let DidOpenTextDocumentParams { text_document: item } = from_value(parameters)?;
                self.set_document(item.uri, item.version, &item.text);
            }
            Method::TextDocumentDidChange => {
                use TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument as Whole;
                let change: DidChangeTextDocumentParams = from_value(parameters)?;
                let document = change.text_document;
                let Some(Whole(whole)) = change.content_changes.last() else {
                    return Err(serde_json::Error::io(io::Error::other("expected the full text")));
                };
                self.set_document(
                    document.text_document_identifier.uri,
                    document.version,
                    &whole.text,
                );
            }
            Method::TextDocumentDidClose => {
                let DidCloseTextDocumentParams { text_document } = from_value(parameters)?;
                let (path, uri) = (uri_to_path(&text_document.uri), text_document.uri);
                self.workspace.remove_buffer(&path);
                self.documents.remove(&path);
                self.invalidate_dependants(&path);
                let cleared =
                    PublishDiagnosticsParams { uri, version: None, diagnostics: Vec::new() };
                send_notification::<PublishDiagnosticsNotification>(cleared)
                    .map_err(serde_json::Error::io)?;
            }
            // Any file on disk may have changed.
            Method::TextDocumentDidSave | Method::WorkspaceDidChangeWatchedFiles => {
                self.documents.values_mut().for_each(|document| document.dependencies = None);
            }
            _ => {}
        }
        Ok(())
    }

    fn set_document(&mut self, uri: Uri, version: i32, text: &str) {
        let path = uri_to_path(&uri);
        self.invalidate_dependants(&path);
        self.workspace.set_buffer(path.clone(), text);
        self.documents.insert(path, Document { uri, version, dependencies: None });
    }

    fn invalidate_dependants(&mut self, path: &Path) {
        let is_externs = path.ends_with(EXTERNS_FILE_NAME);
        for document in self.documents.values_mut() {
            document.dependencies.take_if(|paths| is_externs || paths.iter().any(|it| it == path));
        }
    }

    /// Checks one document whose diagnostics are out of date, and returns whether there was one.
    pub fn publish_next_diagnostics(&mut self) -> io::Result<bool> {
        let stale = self.documents.iter_mut().find(|(_, document)| document.dependencies.is_none());
        let Some((path, document)) = stale.filter(|_| self.state == State::Running) else {
            return Ok(false);
        };
        let dependencies = document.dependencies.insert(Vec::new());
        let Ok(report) = panic::catch_unwind(|| self.workspace.check(path)) else {
            return log_error(format!("the analysis of {} panicked", path.display()))
                .map(|()| true);
        };
        *dependencies = report.dependencies;
        let (uri, version) = (document.uri.clone(), Some(document.version));
        let diagnostics =
            report.diagnostics.into_iter().map(|it| self.convert_diagnostic(it)).collect();
        let parameters = PublishDiagnosticsParams { uri, version, diagnostics };
        send_notification::<PublishDiagnosticsNotification>(parameters).map(|()| true)
    }

    fn convert_diagnostic(&self, diagnostic: editor::Diagnostic) -> Diagnostic {
        let editor::Diagnostic { range, is_error, message, related } = diagnostic;
        let convert_related = |(location, message)| DiagnosticRelatedInformation {
            location: self.convert_location(location),
            message,
        };
        Diagnostic {
            range: convert_range(range),
            severity: Some(if is_error {
                DiagnosticSeverity::Error
            } else {
                DiagnosticSeverity::Warning
            }),
            source: Some("crowny".to_owned()),
            message: message.into(),
            related_information: Some(related.into_iter().map(convert_related).collect()),
            ..Diagnostic::default()
        }
    }

    pub fn convert_location(&self, editor::Location { path, range }: editor::Location) -> Location {
        let uri = self.documents.get(&path).map_or_else(|| path_to_uri(&path), |it| it.uri.clone());
        Location { uri, range: convert_range(range) }
    }
}
