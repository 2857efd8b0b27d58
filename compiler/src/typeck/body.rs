//! The state of the body that is being checked: its variables, its loops and its closures.

use foldhash::HashMap;

use super::declarations::Origin;
use super::scope::Scope;
use super::tree::{Expr, Local, Signature};
use super::types::Type;
use crate::syntax::ast::Name;

/// A variable of a body. Each closure that captures it has a local of its own for it.
pub struct Variable<'s, 'a> {
    /// `None` for a temporary of the checker's.
    pub name: Option<Name<'s>>,
    pub local: Local<'a>,
    pub is_declared_mutable: bool,
    pub is_used: bool,
    /// The index of the frame that declares it, and of its local there.
    frame_index: usize,
    local_index: usize,
}

pub struct OpenLoop<'s, 'a> {
    pub label: Option<Name<'s>>,
    /// The type that the loop's context suggests for the value of a `break`.
    pub hint: Option<Type<'a>>,
    /// The type that an earlier `break` has carried, which every other must.
    pub break_type: Option<Type<'a>>,
}

/// What `return` and `?` do in a frame.
#[derive(Clone, Copy, Default)]
pub enum ResultState<'a> {
    #[default]
    TopLevel,
    Known(Type<'a>),
    /// In a closure whose result is inferred: what is known so far.
    Inferred {
        ty: Type<'a>,
        has_return: bool,
    },
}

/// A function, or a closure inside it.
#[derive(Default)]
pub struct Frame<'s, 'a> {
    /// The variable of each local.
    pub variables: Vec<usize>,
    /// Each captured variable's local in the enclosing frame, and in this one.
    pub captures: Vec<(usize, usize)>,
    capture_locals: HashMap<usize, usize>,
    pub loops: Vec<OpenLoop<'s, 'a>>,
    pub result: ResultState<'a>,
}

/// A checked closure. The flags of its locals are final only at the end of the outermost body.
pub struct PendingClosure<'a> {
    pub index: usize,
    pub signature: &'a Signature<'a>,
    pub variables: Vec<usize>,
    pub captures: &'a [usize],
    pub expr: Expr<'a>,
}

#[derive(Default)]
pub struct BodyState<'s, 'a> {
    pub scope: Scope<'s, 'a>,
    pub variables: Vec<Variable<'s, 'a>>,
    /// The innermost frame.
    pub frame: Frame<'s, 'a>,
    outer_frames: Vec<Frame<'s, 'a>>,
    /// By the start of their spans, so that a closure that is checked again keeps its index.
    pub closures: HashMap<u32, PendingClosure<'a>>,
    pub origin: Option<Origin<'a>>,
    pub is_in_constant: bool,
}

impl<'s, 'a> BodyState<'s, 'a> {
    /// Adds a variable to the innermost frame, but not to the scope.
    pub fn add_variable(&mut self, name: Option<Name<'s>>, mutable: bool, ty: Type<'a>) -> usize {
        let variable = self.variables.len();
        self.variables.push(Variable {
            name,
            local: Local { name_span: None, ty, mutable: false, is_captured: false },
            is_declared_mutable: mutable,
            is_used: false,
            frame_index: self.outer_frames.len(),
            local_index: self.frame.variables.len(),
        });
        self.frame.variables.push(variable);
        variable
    }

    /// The local of `variable` in the innermost frame. Every closure in between captures it.
    pub fn get_local(&mut self, variable: usize) -> usize {
        let Variable { frame_index, mut local_index, .. } = self.variables[variable];
        if frame_index == self.outer_frames.len() {
            return local_index;
        }
        self.variables[variable].local.is_captured = true;
        for frame in self.outer_frames[frame_index + 1..].iter_mut().chain([&mut self.frame]) {
            local_index = *frame.capture_locals.entry(variable).or_insert_with(|| {
                frame.captures.push((local_index, frame.variables.len()));
                frame.variables.push(variable);
                frame.variables.len() - 1
            });
        }
        local_index
    }

    /// The variable of a local of the innermost frame.
    pub fn get_variable_mut(&mut self, local: usize) -> &mut Variable<'s, 'a> {
        &mut self.variables[self.frame.variables[local]]
    }

    pub fn push_frame(&mut self, result: ResultState<'a>) {
        let frame = Frame { result, ..Frame::default() };
        self.outer_frames.push(std::mem::replace(&mut self.frame, frame));
    }

    pub fn pop_frame(&mut self) -> Frame<'s, 'a> {
        let outer = self.outer_frames.pop().expect("a frame was pushed");
        std::mem::replace(&mut self.frame, outer)
    }
}
