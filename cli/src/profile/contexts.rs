//! The tree of calling contexts.

use std::iter;

use foldhash::HashMap;
use hakmem_core::vm::Image;

/// An index into a [`ContextTree`]'s nodes. `None` is the context with no function.
pub type Context = Option<u32>;

/// An index into a [`ContextTree`]'s function names.
pub type FunctionId = u32;

/// A context is the distinct functions on the call stack, in the order of their outermost calls.
/// Recursion therefore adds no nodes, and a function's total counts each cost once.
#[derive(Clone, Default)]
pub struct ContextTree {
    /// Each node's parent and last function.
    nodes: Vec<(Context, FunctionId)>,
    transitions: HashMap<(Context, FunctionId), Context>,
    names: Vec<String>,
    function_ids: HashMap<String, FunctionId>,
}

impl ContextTree {
    /// The functions that the instruction at `position` is inlined into, outermost first,
    /// and then its own. There is at least one.
    pub fn find_functions(&mut self, image: Image, position: u32) -> Vec<FunctionId> {
        let names = image.frames_at(position).map(|frame| frame.function);
        let mut functions = Vec::from_iter(names.map(|name| self.intern_name(name)));
        if functions.is_empty() {
            functions.push(self.intern_name("(unknown)"));
        }
        functions.reverse();
        functions
    }

    fn intern_name(&mut self, name: &str) -> FunctionId {
        if let Some(&id) = self.function_ids.get(name) {
            return id;
        }
        let id = self.names.len() as FunctionId;
        self.function_ids.insert(name.to_owned(), id);
        // An image may have any text in a name, and a terminal would obey its control characters.
        self.names.push(match name {
            "" => "(top level)".to_owned(),
            _ => name.escape_debug().to_string(),
        });
        id
    }

    pub fn get_name(&self, function: FunctionId) -> &str {
        &self.names[function as usize]
    }

    /// `context`, after calls to each of `functions`.
    pub fn extend(&mut self, context: Context, functions: &[FunctionId]) -> Context {
        functions.iter().fold(context, |context, &function| {
            if let Some(&next) = self.transitions.get(&(context, function)) {
                return next;
            }
            let mut next = context;
            if self.list_functions(context).all(|caller| caller != function) {
                next = Some(self.nodes.len() as u32);
                self.nodes.push((context, function));
            }
            self.transitions.insert((context, function), next);
            next
        })
    }

    /// The parent and the last function of each context. A parent is older than its children.
    pub fn list_from_newest(&self) -> impl ExactSizeIterator<Item = (Context, FunctionId)> {
        self.nodes.iter().rev().copied()
    }

    /// The functions of `context`, innermost first.
    pub fn list_functions(&self, context: Context) -> impl Iterator<Item = FunctionId> {
        let get_node = |context: Context| Some(self.nodes[context? as usize]);
        iter::successors(get_node(context), move |&(parent, _)| get_node(parent)).map(|it| it.1)
    }
}
