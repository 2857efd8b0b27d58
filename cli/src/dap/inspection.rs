//! The requests that look at a stopped script: its stack, its scopes and their variables.

use std::collections::HashMap;
use std::path::Path;

use crowny_compiler::debug_info::{DebugInfo, Location, TypeId, Variable};
use hakmem_core::vm::debugger::protocol::Stop;
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{Request, Result};
use super::link::Link;
use super::memory::{Frame, Memory, read_frames};
use super::values::{Node, Reader};

/// The most members that one response lists, or that `evaluate` searches for a key.
const MAX_MEMBERS: u32 = 1000;

/// What to subtract from a line and from a column that count from 1, for the client.
#[derive(Clone, Copy, Default)]
pub struct Bias {
    pub line: u32,
    pub column: u32,
}

/// What a `variablesReference` stands for.
#[derive(Clone)]
enum Container {
    Locals(Frame),
    Globals,
    Members(Node),
}

/// The state of one stop.
pub struct Inspection<'a> {
    info: DebugInfo<'a>,
    stop: Stop,
    /// Those outside the library. A frame's `id` is its index.
    frames: Option<Vec<(Frame, Location<'a>)>>,
    /// A `variablesReference` is 1 + an index into this.
    containers: Vec<Container>,
    memory: Memory,
}

/// The arguments of all four requests.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Arguments {
    start_frame: usize,
    levels: usize,
    frame_id: Option<usize>,
    variables_reference: usize,
    filter: Option<String>,
    start: u32,
    count: u32,
    expression: String,
}

impl<'a> Inspection<'a> {
    pub fn new(info: DebugInfo<'a>, stop: Stop) -> Self {
        Self { info, stop, frames: None, containers: Vec::new(), memory: Memory::default() }
    }

    /// Answers `stackTrace`, `scopes`, `variables` or `evaluate`.
    pub fn answer(&mut self, link: &mut Link<'a>, request: &Request, bias: Bias) -> Result<Value> {
        let arguments: Arguments = request.parse_arguments()?;
        let frame = arguments.frame_id.map(|id| {
            let frame = self.load_frames(link)?.get(id).copied();
            frame.ok_or_else(|| format!("there is no frame {id}"))
        });
        let frame = frame.transpose()?;
        match &*request.command {
            "stackTrace" => self.list_frames(link, &arguments, bias),
            "scopes" => {
                let locals = Container::Locals(frame.ok_or("`scopes` needs a `frameId`")?.0);
                let [locals, globals] =
                    [locals, Container::Globals].map(|it| self.add_container(it));
                Ok(json!({ "scopes": [
                    {
                        "name": "Locals", "presentationHint": "locals",
                        "variablesReference": locals, "expensive": false,
                    },
                    { "name": "Globals", "variablesReference": globals, "expensive": false },
                ] }))
            }
            "variables" => Ok(json!({ "variables": self.list_variables(link, &arguments)? })),
            _ => {
                let (ty, node) = self.evaluate(link, &arguments.expression, frame)?;
                self.describe(link, "result", ty, node)
            }
        }
    }

    fn load_frames(&mut self, link: &mut Link) -> Result<&[(Frame, Location<'a>)]> {
        if self.frames.is_none() {
            let frames = read_frames(link, self.stop, self.info.image)?.into_iter();
            let located = frames.filter_map(|it| Some((it, self.info.locate(it.position)?)));
            self.frames = Some(located.collect());
        }
        Ok(self.frames.as_deref().unwrap_or_default())
    }

    fn list_frames(&mut self, link: &mut Link, arguments: &Arguments, bias: Bias) -> Result<Value> {
        let image = self.info.image;
        let frames = self.load_frames(link)?;
        let count = if arguments.levels == 0 { frames.len() } else { arguments.levels };
        let page = frames.iter().enumerate().skip(arguments.start_frame).take(count);
        let page = Vec::from_iter(page.map(|(id, (frame, location))| {
            let function = image.frames_at(frame.position).next().map(|it| it.function);
            let name = Path::new(location.file_name).file_name().unwrap_or_default();
            json!({
                "id": id,
                "name": function.filter(|name| !name.is_empty()).unwrap_or("(top level)"),
                "source": { "name": name.to_string_lossy(), "path": location.file_name },
                "line": location.line - bias.line,
                "column": location.column - bias.column,
            })
        }));
        Ok(json!({ "stackFrames": page, "totalFrames": frames.len() }))
    }

    fn add_container(&mut self, container: Container) -> usize {
        self.containers.push(container);
        self.containers.len()
    }

    fn open_reader<'r>(&'r mut self, link: &'r mut Link<'a>) -> Reader<'r, 'a> {
        Reader { info: self.info, link, memory: &mut self.memory }
    }

    /// The locals that `frame` can name, each with the frame's offsets.
    fn list_locals(&self, frame: Frame) -> Vec<(&'a Variable, [u32; 2])> {
        let locals = Vec::from_iter(self.info.find_locals(frame.position).enumerate());
        let latest: HashMap<_, _> = locals.iter().map(|&(index, it)| (&it.name, index)).collect();
        let visible = locals.into_iter().filter(|(index, local)| latest[&local.name] == *index);
        visible.map(|(_, local)| (local, frame.offsets)).collect()
    }

    /// The globals whose `let` has run, each with the offsets of the bottom of the stack.
    fn list_globals(&self) -> Vec<(&'a Variable, [u32; 2])> {
        let is_defined = |global: &&Variable| {
            let mut banks = global.slots.iter().zip(self.stop.defined_globals);
            banks.all(|(slots, defined_count)| slots.iter().all(|&slot| slot < defined_count))
        };
        self.info.symbols.globals.iter().take_while(is_defined).map(|it| (it, [0; 2])).collect()
    }

    fn list_variables(&mut self, link: &mut Link<'a>, arguments: &Arguments) -> Result<Vec<Value>> {
        let reference = arguments.variables_reference;
        let container = self.containers.get(reference.wrapping_sub(1)).cloned();
        let container = container.ok_or_else(|| format!("reference {reference} has expired"))?;
        let (variables, node) = match container {
            Container::Locals(frame) => (self.list_locals(frame), None),
            Container::Globals => (self.list_globals(), None),
            Container::Members(node) => (Vec::new(), Some(node)),
        };
        let kind = if node.as_ref().is_some_and(Node::is_collection) { "indexed" } else { "named" };
        if arguments.filter.as_ref().is_some_and(|filter| filter != kind) {
            return Ok(Vec::new());
        }
        let total = node.as_ref().map_or(variables.len() as u32, Node::count_members);
        let count = if arguments.count == 0 { u32::MAX } else { arguments.count };
        let mut indexes = arguments.start..arguments.start.saturating_add(count).min(total);
        let mut described = Vec::new();
        for index in indexes.by_ref().take(MAX_MEMBERS as usize) {
            let mut reader = self.open_reader(link);
            let (name, read) = match &node {
                Some(node) => {
                    let (name, ty, member) = reader.read_member(node, index)?;
                    (name, Ok((ty, member)))
                }
                None => {
                    let (variable, offsets) = variables[index as usize];
                    let node = reader.read_variable(variable, offsets);
                    (variable.name.clone(), node.map(|node| (variable.ty, node)))
                }
            };
            let mut variable =
                read.and_then(|(ty, node)| self.describe(link, "value", ty, node))?;
            variable["name"] = name.into();
            described.push(variable);
        }
        if !indexes.is_empty() {
            let value = format!("{} more", indexes.len());
            described.push(json!({ "name": "..", "value": value, "variablesReference": 0 }));
        }
        Ok(described)
    }

    /// The properties that a variable shares with the result of `evaluate`. `key` is the summary's.
    fn describe(
        &mut self,
        link: &mut Link<'a>,
        key: &str,
        ty: TypeId,
        node: Node,
    ) -> Result<Value> {
        let summary = self.open_reader(link).summarise(&node)?;
        let name = &self.info.symbols.types[ty].name;
        let mut properties = json!({ key: summary, "type": name, "variablesReference": 0 });
        if node.is_collection() {
            properties["indexedVariables"] = node.count_members().into();
        }
        if node.count_members() > 0 {
            properties["variablesReference"] = self.add_container(Container::Members(node)).into();
        }
        Ok(properties)
    }

    /// Finds a variable, or a part of one such as `items[2].name`. It runs no code.
    fn evaluate(
        &mut self,
        link: &mut Link<'a>,
        expression: &str,
        frame: Option<(Frame, Location)>,
    ) -> Result<(TypeId, Node)> {
        let (name, mut rest) = split_name(expression.trim());
        let module = frame.and_then(|(_, location)| Path::new(location.file_name).file_stem());
        let qualified = format!("{}::{name}", module.unwrap_or_default().display());
        let mut variables = frame.map_or_default(|(frame, _)| self.list_locals(frame));
        variables.extend(self.list_globals());
        // A module's globals come before those of the script that declares it.
        let (variable, offsets) = variables
            .into_iter()
            .find(|(variable, _)| variable.name == name || variable.name == qualified)
            .ok_or_else(|| format!("there is no variable `{name}` here"))?;

        let mut reader = self.open_reader(link);
        let (mut ty, mut node) = (variable.ty, reader.read_variable(variable, offsets)?);
        while !rest.is_empty() {
            let member;
            (member, rest) = match rest.split_at_checked(1) {
                Some((".", tail)) => Some(split_name(tail)),
                Some(("[", tail)) => tail.split_once(']'),
                _ => None,
            }
            .ok_or_else(|| format!("expected `.field` or `[index]`, found `{rest}`"))?;
            let candidates = match (&node, member.parse::<u32>()) {
                (Node::Array { .. }, Ok(index)) => index..index.saturating_add(1),
                (Node::Array { .. }, Err(_)) => 0..0,
                _ => 0..MAX_MEMBERS,
            };
            let found = candidates
                .take_while(|&index| index < node.count_members())
                .map(|index| reader.read_member(&node, index))
                .find(|read| read.as_ref().map_or(true, |(name, ..)| name == member));
            (_, ty, node) = found.ok_or_else(|| format!("there is no member `{member}`"))??;
        }
        Ok((ty, node))
    }
}

/// Splits `text` after the name or the path that it starts with.
fn split_name(text: &str) -> (&str, &str) {
    let is_name = |character: char| character.is_alphanumeric() || "_:".contains(character);
    text.split_at(text.find(|character| !is_name(character)).unwrap_or(text.len()))
}
