//! A function's name and types, parsed from the text that a script would write.
//!
//! The text is parsed as bytes, because `str`'s searches cost kilobytes of flash.

use super::transfer::is_supported;
use crate::bytecode::{Image, Symbol, Type, TypeKind};
use crate::vm::api::dynamic_signature::{
    CALLBACK, DynamicSignature, HAS_COMPOUND_TYPES, STRUCT, TypeCodes,
};
use crate::vm::api::types::{FunctionInfo, MemberInfo, TypeInfo};
use crate::vm::{Error, Name};

/// Which side defines a function. Only the host's can receive a callback or return a struct.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Definer {
    Host,
    Script,
}

/// `fn name(a: T, mut b: U) -> R`. The parameters' names are optional.
///
/// An `extern struct` is written with its fields, as `Name { a: T }`, and a callback as `fn(T) -> R`.
pub(super) struct Declaration<'t> {
    pub(super) name: &'t str,
    /// A bit for each parameter that is `mut`.
    pub(super) mutable_mask: u16,
    members: Members<'t>,
    type_codes: TypeCodes,
}

impl<'t> Declaration<'t> {
    pub(super) fn parse(text: &'t str, definer: Definer) -> Result<Self, Error> {
        Self::try_parse(text.as_bytes(), definer).ok_or_else(|| Error::Declaration(Name::new(text)))
    }

    /// `text` must be UTF-8.
    fn try_parse(mut text: &'t [u8], definer: Definer) -> Option<Self> {
        skip_token(&mut text, b"fn ").then_some(())?;
        let name = take_until(&mut text, b"(");
        let members = Members::open(text, b"(")?;
        let (type_codes, mutable_mask) = parse_signature(members, definer)?;
        // SAFETY: `text` was UTF-8, and was split only beside ASCII bytes.
        let name = unsafe { str::from_utf8_unchecked(name) };
        Some(Self { name, mutable_mask, members, type_codes })
    }

    /// Checks that `symbol` has exactly these types, and returns them.
    pub(super) fn check_types(
        self,
        image: Image<'_>,
        symbol: Symbol<'_>,
    ) -> Result<DynamicSignature, Error> {
        if HAS_COMPOUND_TYPES && !self.type_codes.iter().all(u8::is_ascii_alphabetic) {
            let mut types = FunctionInfo::new(image, symbol).list_types();
            let mut members = types.clone().map(|ty| MemberInfo { name: "", ty });
            match_members(self.name, self.members, &mut members).map_err(Difference::into_error)?;
            return DynamicSignature::from_types(&mut types)
                .ok_or_else(|| Error::TooManyTypes(Name::new(self.name)));
        }
        match symbol.signature == &self.type_codes[..] {
            true => Ok(DynamicSignature::from_codes(self.type_codes)),
            false => Err(Error::mismatch(symbol, &self.type_codes, true)),
        }
    }
}

/// A parameter, a result or a field.
#[derive(Clone, Copy, Default)]
struct Member<'t> {
    is_mutable: bool,
    is_result: bool,
    name: &'t [u8],
    ty: &'t [u8],
    /// The name and the type.
    text: &'t [u8],
}

/// The fields of `{ .. }`, or the parameters and then the result of `( .. ) -> R`. A syntax error
/// gives a member with no type, which is the last.
#[derive(Clone, Copy)]
struct Members<'t>(Option<&'t [u8]>);

impl<'t> Members<'t> {
    fn open(mut text: &'t [u8], bracket: &[u8]) -> Option<Self> {
        skip_token(&mut text, bracket).then_some(Self(Some(text)))
    }
}

impl<'t> Iterator for Members<'t> {
    type Item = Member<'t>;

    #[inline(never)]
    fn next(&mut self) -> Option<Member<'t>> {
        let mut rest = self.0.take()?;
        if skip_token(&mut rest, b"}") {
            return (!rest.is_empty()).then(Member::default);
        }
        if skip_token(&mut rest, b")") {
            let ty: &[u8] = match skip_token(&mut rest, b"->") {
                true => rest.trim_ascii(),
                false if rest.is_empty() => b"()",
                false => b"",
            };
            return Some(Member { is_result: true, ty, text: ty, ..Member::default() });
        }
        let is_mutable = skip_token(&mut rest, b"mut ");
        let text = take_until(&mut rest, b",)}");
        skip_token(&mut rest, b",");
        self.0 = (!text.is_empty()).then_some(rest);
        let mut ty = text;
        let name = take_until(&mut ty, b":");
        let (name, ty) =
            if skip_token(&mut ty, b":") { (name, ty.trim_ascii()) } else { (ty, name) };
        Some(Member { is_mutable, is_result: false, name, ty, text })
    }
}

/// A type, parsed as far as its outermost level.
enum DeclaredType<'t> {
    Letter(Type),
    Struct { name: &'t [u8], fields: Members<'t> },
    Callback(Members<'t>),
}

#[inline(never)]
fn parse_type(text: &[u8]) -> Option<DeclaredType<'_>> {
    use Type::{Bytes, Float, Floats, Int, Ints};
    let mut rest = text;
    let name = take_until(&mut rest, b"({");
    if HAS_COMPOUND_TYPES && !name.is_empty() && !rest.is_empty() {
        return match name {
            b"fn" => Members::open(rest, b"(").map(DeclaredType::Callback),
            _ => Members::open(rest, b"{").map(|fields| DeclaredType::Struct { name, fields }),
        };
    }
    let synonyms =
        [(Int, "i64"), (Float, "f64"), (Ints, "[i64]"), (Floats, "[f64]"), (Bytes, "[u8]")];
    let types = (b'A'..b'z').map(Type::from_letter).filter(|&ty| is_supported(ty));
    let mut names = types.map(|ty| (ty, ty.name())).chain(synonyms);
    names.find(|(_, name)| name.as_bytes() == text).map(|(ty, _)| DeclaredType::Letter(ty))
}

/// The type codes of a function, and the mask of its `mut` parameters. It recurses at most once.
fn parse_signature(members: Members<'_>, definer: Definer) -> Option<(TypeCodes, u16)> {
    let (mut type_codes, mut mutable_mask) = (TypeCodes::new(), 0);
    for member in members {
        mutable_mask |= u16::from(member.is_mutable) << type_codes.len();
        let code = match (parse_type(member.ty)?, member.is_result, definer) {
            (DeclaredType::Letter(Type::Unit), false, _) => return None,
            (DeclaredType::Letter(ty), ..) => ty as u8,
            (DeclaredType::Struct { .. }, true, Definer::Script) => return None,
            (DeclaredType::Struct { mut fields, .. }, ..) => {
                let is_number = |ty| matches!(ty, DeclaredType::Letter(ty) if ty.is_scalar());
                fields
                    .all(|it| {
                        !it.is_result
                            && !it.name.is_empty()
                            && parse_type(it.ty).is_some_and(is_number)
                    })
                    .then_some(STRUCT)?
            }
            (DeclaredType::Callback(members), false, Definer::Host) => {
                parse_signature(members, Definer::Script).and(Some(CALLBACK))?
            }
            (DeclaredType::Callback(_), ..) => return None,
        };
        type_codes.push(code).ok()?;
        if member.is_result {
            return Some((type_codes, mutable_mask));
        }
    }
    None
}

/// A member that differs, as source text. It is much smaller than an `Error`, of which each level of
/// [`match_members`] would keep copies on the stack.
struct Difference<'a> {
    owner: &'a str,
    member: &'a str,
    script: &'a str,
    host: &'a [u8],
}

impl<'a> Difference<'a> {
    #[inline(never)]
    fn new(owner: &'a str, host: Option<&Member<'a>>, script: Option<&MemberInfo<'a>>) -> Self {
        let describe = |ty: TypeInfo<'a>| match ty.name() {
            "" => ty.as_letter().unwrap_or(Type::Opaque).name(),
            name => name,
        };
        let (member, script) = script.map_or(("", "absent"), |it| (it.name, describe(it.ty)));
        Self { owner, member, script, host: host.map_or(b"absent", |it| it.text) }
    }

    fn into_error(self) -> Error {
        Error::member_mismatch(self.owner, self.member, self.script, self.host)
    }
}

/// Compares the members of the function or struct `owner`. It recurses as deep as `declared` nests,
/// which [`parse_signature`] has bounded.
fn match_members<'a>(
    owner: &'a str,
    mut declared: Members<'a>,
    script_members: &mut dyn Iterator<Item = MemberInfo<'a>>,
) -> Result<(), Difference<'a>> {
    loop {
        let (host, script) = (declared.next(), script_members.next());
        let (ty, host_type) = match (&script, &host) {
            (None, None) => return Ok(()),
            (Some(script), Some(host))
                if script.name.is_empty() || script.name.as_bytes() == host.name =>
            {
                (&script.ty, parse_type(host.ty))
            }
            _ => return Err(Difference::new(owner, host.as_ref(), script.as_ref())),
        };
        let (inner_owner, inner_members) = match (host_type, ty.kind()) {
            (Some(DeclaredType::Letter(letter)), _) if ty.as_letter() == Some(letter) => continue,
            (Some(DeclaredType::Callback(members)), TypeKind::Function) => (owner, members),
            (Some(DeclaredType::Struct { name, fields }), TypeKind::Context)
                if name == ty.name().as_bytes() =>
            {
                (ty.name(), fields)
            }
            _ => return Err(Difference::new(owner, host.as_ref(), script.as_ref())),
        };
        match_members(inner_owner, inner_members, &mut ty.members())?;
    }
}

/// Skips white space, and then `token` if it is next.
#[inline(never)]
fn skip_token(text: &mut &[u8], token: &[u8]) -> bool {
    *text = text.trim_ascii_start();
    text.strip_prefix(token).map(|rest| *text = rest).is_some()
}

/// Removes the bytes before the first of `delimiters` that is outside brackets, and returns them
/// trimmed.
#[inline(never)]
fn take_until<'t>(text: &mut &'t [u8], delimiters: &[u8]) -> &'t [u8] {
    let mut depth = 0_isize;
    let len = text.iter().position(|byte| {
        // `contains` would link `memchr`.
        let is_end = depth == 0 && delimiters.iter().any(|delimiter| delimiter == byte);
        depth +=
            isize::from(matches!(byte, b'(' | b'{')) - isize::from(matches!(byte, b')' | b'}'));
        is_end
    });
    text.split_off(..len.unwrap_or(text.len())).unwrap_or_default().trim_ascii()
}
