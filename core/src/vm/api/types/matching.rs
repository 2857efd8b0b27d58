//! Comparing compound types, by kind, name and members.

use super::info::{MemberInfo, Printer, TypeInfo};
use super::listing::FunctionInfo;
use crate::bytecode::{Function, Image, TextOffset, TypeKind};
use crate::vm::api::shape::Shape;
use crate::vm::api::signature::{ExactTypes, widen};
use crate::vm::{Error, Name, Signature, TrapKind};
use core::fmt::Write;

/// The most structs and enums that one signature may reach.
const MAX_NAMED_TYPES: usize = if crate::PREFERS_SIZE { 32 } else { 256 };

/// Where two types differ.
enum Difference<'a> {
    /// Outside any declaration, so the caller shows both types.
    Outermost,
    /// In member `index` of the script's and the host's declaration, which one of them may lack.
    Member {
        owners: [TypeInfo<'a>; 2],
        index: usize,
    },
    TooManyTypes,
}

/// Recursion ends at a pair of declarations that has been seen before, and is otherwise no deeper
/// than the host's types.
#[derive(Default)]
struct Matcher {
    visited: heapless::Vec<[usize; 2], MAX_NAMED_TYPES>,
}

impl Matcher {
    fn compare<'a>(
        &mut self,
        script: TypeInfo<'a>,
        host: TypeInfo<'a>,
    ) -> Result<(), Difference<'a>> {
        let owner = host.name();
        if script.kind() != host.kind() || script.name() != owner {
            return Err(Difference::Outermost);
        }
        if !owner.is_empty() {
            let pair = [script.get_address(), host.get_address()];
            if self.visited.contains(&pair) {
                return Ok(());
            }
            self.visited.push(pair).map_err(|_| Difference::TooManyTypes)?;
        }
        let (mut script_members, mut host_members) = (script.members(), host.members());
        for index in 0.. {
            let members = [script_members.next(), host_members.next()];
            let outcome = match members {
                [None, None] => break,
                [Some(script), Some(host)] if script.name == host.name => {
                    self.compare(script.ty, host.ty)
                }
                _ => Err(Difference::Outermost),
            };
            if let Err(Difference::Outermost) = outcome
                && !owner.is_empty()
            {
                return Err(Difference::Member { owners: [script, host], index });
            }
            outcome?;
        }
        // Equal members leave one case: the two disagree on whether an enum is recursive.
        (script.count_slots() == host.count_slots()).then_some(()).ok_or(Difference::Outermost)
    }

    /// Compares a parameter, a result or a global, where a Rust number may also be `int` or
    /// `float`. Returns whether the types are equal.
    fn compare_outermost<'a>(
        &mut self,
        script: TypeInfo<'a>,
        host: TypeInfo<'a>,
    ) -> Result<bool, Difference<'a>> {
        match script.as_letter().zip(host.as_letter()) {
            Some((script, host)) if script != host && script as u8 == widen(host as u8) => {
                Ok(false)
            }
            _ => self.compare(script, host).map(|()| true),
        }
    }

    fn compare_lists<'a>(
        &mut self,
        script: &mut dyn Iterator<Item = TypeInfo<'a>>,
        host: &mut dyn Iterator<Item = TypeInfo<'a>>,
    ) -> Result<ExactTypes, Difference<'a>> {
        let mut exact_types = ExactTypes::NONE;
        for index in 0.. {
            match (script.next(), host.next()) {
                (None, None) => break,
                (Some(script), Some(host)) => {
                    exact_types.set(index, self.compare_outermost(script, host)?);
                }
                _ => return Err(Difference::Outermost),
            }
        }
        Ok(exact_types)
    }
}

impl Difference<'_> {
    /// The error for `name`. `describe` gives its whole type in the script and in the host.
    #[cold]
    fn into_error(self, name: &str, describe: &dyn Fn() -> [Signature; 2]) -> Error {
        let (name, [script, host]) = match self {
            Self::Outermost => (Name::new(name), describe()),
            Self::TooManyTypes => return Error::TooManyTypes(Name::new(name)),
            Self::Member { owners, index } => {
                let members = owners.map(|owner| owner.members().nth(index));
                let common_name = match members {
                    [Some(script), Some(host)] => Some(host.name).filter(|&it| it == script.name),
                    [script, host] => script.or(host).map(|member| member.name),
                };
                let mut name = Name::new(owners[0].name());
                _ = match common_name {
                    Some(member) => write!(name.as_writer(), ".{member}"),
                    None => write!(name.as_writer(), ".{index}"),
                };
                let describe = |member| {
                    Signature::from_text(&|out| match (member, common_name) {
                        (Some(MemberInfo { ty, .. }), Some(_)) => Printer::new(out).write_type(ty),
                        (Some(member), None) => Printer::new(out).write_member(member),
                        (None, _) => out.write_str("absent"),
                    })
                };
                (name, members.map(describe))
            }
        };
        Error::Mismatch { name, script, host }
    }
}

/// Matches `script` to the function type `host`, but for its result unless `checks_result`.
/// Parameters of type `()` take no slot, and are skipped on both sides.
fn match_function(
    script: FunctionInfo<'_>,
    host: &'static Shape,
    checks_result: bool,
) -> Result<ExactTypes, Error> {
    let has_value = |ty: &TypeInfo<'_>| ty.kind() != TypeKind::Unit;
    let list_host_types = || TypeInfo::from_shape(host).members().map(|member| member.ty);
    let host_parameters = || list_host_types().take(host.members.len()).filter(has_value);
    let host_result = list_host_types().last();
    let (script_result, result_count) = (Some(script.result()), checks_result.into());
    let outcome = Matcher::default().compare_lists(
        &mut script
            .parameters()
            .filter(has_value)
            .chain(script_result.into_iter().take(result_count)),
        &mut host_parameters().chain(host_result.into_iter().take(result_count)),
    );
    let describe = || {
        [
            Signature::from_text(&|out| {
                out.write_str("fn")?;
                Printer::new(out).write_signature(&mut script.list_types())
            }),
            Signature::from_text(&|out| {
                out.write_str("fn")?;
                Printer::new(out).write_signature(&mut host_parameters().chain(host_result))
            }),
        ]
    };
    outcome.map_err(|difference| difference.into_error(script.name(), &describe))
}

/// Matches `function` to a call of the function type `host`. A result of `()` discards any.
pub(in crate::vm) fn match_callee(
    image: Image<'_>,
    function: Function,
    host: &'static Shape,
) -> Result<ExactTypes, Error> {
    let script = FunctionInfo::new(image, image.symbol(function.symbol));
    if !script.is_exported() {
        return Err(Error::Unknown(Name::new(script.name())));
    }
    let checks_result = host.result.is_some_and(|get_result| !get_result().is_unit());
    let exact_types = match_function(script, host, checks_result)?;
    // A forged frame may be smaller than its types.
    let [parameters, _] = host.count_function_slots();
    let fits = parameters.0 <= function.scalars && parameters.1 <= function.refs;
    let result = host.result.filter(|get_result| get_result().is_flat).map(|get| get().slot_counts);
    let (scalars, refs) = result.unwrap_or_default();
    if fits && u32::from(scalars) <= function.scalars && u32::from(refs) <= function.refs {
        Ok(exact_types)
    } else {
        Err(TrapKind::WrongKind.into())
    }
}

/// Matches the import with `symbol` to a host function of the type `host`.
pub(in crate::vm) fn match_import(
    image: Image<'_>,
    symbol: TextOffset,
    host: &'static Shape,
) -> Result<ExactTypes, Error> {
    let symbol = image.symbol(symbol);
    let exact_types = match_function(FunctionInfo::new(image, symbol), host, true)?;
    // The verifier checked each call against the window, which a forged symbol may understate.
    let (scalars, refs) = symbol.count_window_slots();
    let fits = host.count_function_slots().iter().all(|used| used.0 <= scalars && used.1 <= refs);
    if fits { Ok(exact_types) } else { Err(TrapKind::WrongKind.into()) }
}

/// Matches the type `script` of the global or result `name` to the compound type `host`.
pub(in crate::vm) fn match_value(
    name: &str,
    script: TypeInfo<'_>,
    host: &'static Shape,
) -> Result<(), Error> {
    let host = TypeInfo::from_shape(host);
    let describe =
        || [script, host].map(|ty| Signature::from_text(&|out| Printer::new(out).write_type(ty)));
    Matcher::default().compare(script, host).map_err(|it| it.into_error(name, &describe))
}
