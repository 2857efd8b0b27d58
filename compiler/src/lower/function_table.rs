//! Numbers the functions of an image as they are first needed, so that no others are emitted.

use foldhash::HashMap;

use crate::typeck::types::Type;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Callee<'a> {
    /// An index into `Program::functions`.
    Function(usize),
    /// The generated function that compares two values of a type by content.
    Equality(Type<'a>),
    /// An empty function that only names inlined frames: those of closures, which need not be
    /// emitted, or of a module's top level.
    FrameName(&'a str),
}

#[derive(Default)]
pub struct FunctionTable<'a> {
    /// The image's functions from index 1, after the top level.
    pub callees: Vec<Callee<'a>>,
    indexes: HashMap<Callee<'a>, u32>,
    signatures: HashMap<Type<'a>, u32>,
}

impl<'a> FunctionTable<'a> {
    /// The index of `callee` in the image.
    pub fn intern(&mut self, callee: Callee<'a>) -> u32 {
        *self.indexes.entry(callee).or_insert_with(|| {
            self.callees.push(callee);
            self.callees.len() as u32
        })
    }

    /// The signature number of the function type `ty`. Types may share one, since the checker has
    /// already matched each call with its callee.
    pub fn intern_signature(&mut self, ty: Type<'a>) -> u32 {
        let next = 1 + self.signatures.len() as u32 % u32::from(u16::MAX);
        *self.signatures.entry(ty).or_insert(next)
    }
}
