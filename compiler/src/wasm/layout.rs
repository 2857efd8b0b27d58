//! Where the image keeps a module's functions, globals, tables and segments.
//!
//! Every value is a scalar. A function reference is a signature number above the index of a
//! function in the image, and a null reference is 0. A table is an array of scalars in a reference
//! global, in the module's order.

use foldhash::HashMap;
use wasmparser::{ConstExpr, DataKind, ElementKind, ExternalKind, Operator};

use super::module::{Module, Origin};

/// The bits that `operator` pushes, if it is a constant. A 32-bit value is sign-extended.
pub fn find_constant(operator: &Operator<'_>) -> Option<i64> {
    Some(match *operator {
        Operator::I32Const { value } => value.into(),
        Operator::I64Const { value } => value,
        Operator::F32Const { value } => value.bits().cast_signed().into(),
        Operator::F64Const { value } => value.bits().cast_signed(),
        Operator::RefNull { .. } => 0,
        _ => return None,
    })
}

/// The operator of `expression`, if it has only one.
pub fn find_only_operator<'a>(expression: &ConstExpr<'a>) -> Option<Operator<'a>> {
    let mut reader = expression.get_operators_reader();
    reader.read().ok().filter(|_| reader.is_end_then_eof())
}

#[derive(Clone, Copy)]
pub struct GlobalLayout {
    /// The value, if it never changes and is known now.
    pub constant: Option<i64>,
    /// The scalar global, unless it is a constant that the host cannot read.
    pub slot: Option<u32>,
}

/// The globals of a passive element segment.
#[derive(Clone, Copy)]
pub struct PassiveElements {
    pub array_slot: u32,
    /// 1 until the segment is dropped.
    pub is_live_slot: u32,
}

pub struct Layout {
    /// By type. Equal types have one number, from 1.
    pub signatures: Vec<u32>,
    pub signature_count: usize,
    /// The imported functions come first in a module.
    pub imported_function_count: u32,
    pub globals: Vec<GlobalLayout>,
    /// A function returns its first result, and leaves the others in scalar globals from this one.
    pub first_result_slot: u32,
    pub result_slot_count: u32,
    /// For each passive data segment, the scalar global that is 1 until it is dropped.
    pub data_slots: Vec<Option<u32>>,
    pub elements: Vec<Option<PassiveElements>>,
    /// The number of globals in each bank.
    pub global_counts: [u32; 2],
}

impl Layout {
    pub fn new(module: &Module<'_>) -> Self {
        let mut numbers = HashMap::default();
        let signatures = Vec::from_iter(module.types.iter().map(|ty| {
            let next = numbers.len() as u32 + 1;
            *numbers.entry(ty).or_insert(next)
        }));
        let mut is_exported = vec![false; module.globals.len()];
        for export in module.exports.iter().filter(|it| it.kind == ExternalKind::Global) {
            is_exported[export.index as usize] = true;
        }

        let (mut scalar_count, mut ref_count) = (0, module.tables.len() as u32);
        let allocate = |count: &mut u32| std::mem::replace(count, *count + 1);
        let globals = module.globals.iter().zip(is_exported).map(|(global, is_exported)| {
            let constant = match &global.origin {
                Origin::Definition(expression) if !global.ty.mutable => {
                    find_only_operator(expression).and_then(|operator| find_constant(&operator))
                }
                _ => None,
            };
            let slot = (constant.is_none() || is_exported).then(|| allocate(&mut scalar_count));
            GlobalLayout { constant, slot }
        });
        let globals = globals.collect();
        let data_slots = Vec::from_iter(module.data.iter().map(|segment| {
            matches!(segment.kind, DataKind::Passive).then(|| allocate(&mut scalar_count))
        }));
        let elements = Vec::from_iter(module.elements.iter().map(|segment| {
            matches!(segment.kind, ElementKind::Passive).then(|| PassiveElements {
                array_slot: allocate(&mut ref_count),
                is_live_slot: allocate(&mut scalar_count),
            })
        }));
        let max_result_count = module.types.iter().map(|ty| ty.results().len() as u32).max();
        let result_slot_count = max_result_count.unwrap_or(0).saturating_sub(1);
        let imports = module.functions.iter().filter(|it| matches!(it.origin, Origin::Import(_)));
        Self {
            signatures,
            signature_count: numbers.len(),
            imported_function_count: imports.count() as u32,
            globals,
            first_result_slot: scalar_count,
            result_slot_count,
            data_slots,
            elements,
            global_counts: [scalar_count + result_slot_count, ref_count],
        }
    }
}
