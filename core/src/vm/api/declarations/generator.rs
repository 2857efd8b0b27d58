//! Printing bindings, and the types that they reach, in the script's syntax.

use super::Bindings;
use crate::bytecode::TypeKind;
use crate::vm::api::host::HostFunction;
use crate::vm::api::shape::ScriptType;
use crate::vm::api::types::{MemberInfo, TypeInfo};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use core::fmt;
use core::marker::PhantomData;

/// The host's functions and types. It prints as the source that `Compiler::externs` and
/// `crowny --externs` take.
///
/// ```
/// use hakmem_core::vm::{Bindings, Declarations, Image, Vm};
///
/// fn bind_all<'a, B: Bindings<'a>>(bindings: B) -> B {
///     bindings.bind("read_adc", |channel: u8| 300 * u16::from(channel))
/// }
///
/// let declarations = bind_all(Declarations::new()).to_string();
/// assert_eq!(declarations, "extern fn read_adc(arg0: u8) -> u16;\n");
///
/// let compiler = crowny_compiler::Compiler::new().externs(&declarations);
/// let bytes = compiler.compile("let level = read_adc(2);")?;
/// let mut vm = bind_all(Vm::builder(Image::new(&bytes)?, &std::alloc::System)).load()?;
/// vm.run()?;
/// assert_eq!(vm.global("level"), Ok(600_u16));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Declarations<T = ()> {
    types: BTreeMap<&'static str, TypeInfo<'static>>,
    /// The function type of each binding, by its host type, which may be empty, and its name.
    functions: BTreeMap<(String, String), TypeInfo<'static>>,
    marker: PhantomData<fn(T)>,
}

impl<T> Default for Declarations<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Declarations<T> {
    /// No declarations.
    pub fn new() -> Self {
        Self { types: BTreeMap::new(), functions: BTreeMap::new(), marker: PhantomData }
    }

    /// Declares `V`, which only the script's own functions or globals mention. The types in a
    /// binding are declared without this.
    pub fn declare<V: ScriptType>(mut self) -> Self {
        self.add_types(TypeInfo::from_shape(V::SHAPE));
        self
    }

    fn add_types(&mut self, ty: TypeInfo<'static>) {
        if ty.name().is_empty() || self.types.insert(ty.name(), ty).is_none() {
            ty.members().for_each(|member| self.add_types(member.ty));
        }
    }
}

impl<'a, T> Bindings<'a, T> for Declarations<T> {
    fn bind<F: HostFunction<S, T> + 'a, S: 'a>(mut self, name: &str, _: F) -> Self {
        // `print` is built in.
        if name != "print" {
            let (owner, name) = name.rsplit_once("::").unwrap_or(("", name));
            let ty = TypeInfo::from_shape(F::SHAPE);
            self.add_types(ty);
            self.functions.insert((owner.into(), name.into()), ty);
        }
        self
    }
}

fn write_type(f: &mut fmt::Formatter<'_>, ty: TypeInfo<'_>) -> fmt::Result {
    let keyword = match ty.kind() {
        TypeKind::Enum => "enum",
        TypeKind::Context => "extern struct",
        TypeKind::Host => return writeln!(f, "extern type {ty};"),
        _ => "struct",
    };
    writeln!(f, "{keyword} {ty} {{")?;
    for member @ MemberInfo { name, ty: payload } in ty.members() {
        match payload.members().next() {
            _ if ty.kind() != TypeKind::Enum => writeln!(f, "    {member},"),
            None => writeln!(f, "    {name},"),
            Some(first) if !first.name.is_empty() => writeln!(f, "    {name} {payload},"),
            Some(first) if payload.members().count() == 1 => writeln!(f, "    {name}({first}),"),
            Some(_) => writeln!(f, "    {name}{payload},"),
        }?;
    }
    writeln!(f, "}}")
}

fn write_function(
    f: &mut fmt::Formatter<'_>,
    (owner, name): &(String, String),
    ty: TypeInfo<'_>,
) -> fmt::Result {
    write!(f, "{}extern fn {name}(", if owner.is_empty() { "" } else { "    " })?;
    let has_value = |member: &MemberInfo<'_>| member.ty.kind() != TypeKind::Unit;
    let parameters = ty.members().take(ty.members().count() - 1).filter(has_value);
    for (index, parameter) in parameters.enumerate() {
        match index {
            0 if !owner.is_empty() && parameter.ty.name() == owner => f.write_str("&self"),
            0 => write!(f, "arg0: {parameter}"),
            _ => write!(f, ", arg{index}: {parameter}"),
        }?;
    }
    match ty.members().last().filter(has_value) {
        Some(result) => writeln!(f, ") -> {result};"),
        None => writeln!(f, ");"),
    }
}

impl<T> fmt::Display for Declarations<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.types.values().try_for_each(|&ty| write_type(f, ty))?;
        for owner in BTreeSet::from_iter(self.functions.keys().map(|(owner, _)| owner.as_str())) {
            if !owner.is_empty() {
                if !self.types.contains_key(owner) {
                    writeln!(f, "extern type {owner};")?;
                }
                writeln!(f, "impl {owner} {{")?;
            }
            let mut functions = self.functions.iter().filter(|(path, _)| path.0 == owner);
            functions.try_for_each(|(path, &ty)| write_function(f, path, ty))?;
            f.write_str(if owner.is_empty() { "" } else { "}\n" })?;
        }
        Ok(())
    }
}

impl<T> fmt::Debug for Declarations<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
