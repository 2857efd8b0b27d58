//! A validated module, with its sections indexed.

use foldhash::HashMap;
use wasmparser::{
    ConstExpr, Data, Element, Export, FuncType, FunctionBody, GlobalType, KnownCustom, MemoryType,
    Name, NameSectionReader, Operator, Parser, Payload, TableType, TypeRef, Validator,
    WasmFeatures,
};

const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .difference(WasmFeatures::SIMD)
    .union(WasmFeatures::EXTENDED_CONST)
    .union(WasmFeatures::CUSTOM_PAGE_SIZES);

/// Where a function or a global comes from.
pub enum Origin<T> {
    /// The host function with this name.
    Import(String),
    Definition(T),
}

pub struct Function<'a> {
    pub type_index: u32,
    pub origin: Origin<FunctionBody<'a>>,
}

pub struct Global<'a> {
    pub ty: GlobalType,
    pub origin: Origin<ConstExpr<'a>>,
}

pub struct Table {
    pub ty: TableType,
    /// Whether any instruction writes or grows it.
    pub is_mutated: bool,
}

/// An imported memory or table is the instance's own, like a defined one.
#[derive(Default)]
pub struct Module<'a> {
    pub types: Vec<FuncType>,
    pub functions: Vec<Function<'a>>,
    pub globals: Vec<Global<'a>>,
    pub tables: Vec<Table>,
    pub memory: Option<MemoryType>,
    pub exports: Vec<Export<'a>>,
    pub start: Option<u32>,
    pub elements: Vec<Element<'a>>,
    pub data: Vec<Data<'a>>,
    pub function_names: HashMap<u32, &'a str>,
    pub data_names: HashMap<u32, &'a str>,
}

impl<'a> Module<'a> {
    pub fn parse(bytes: &'a [u8]) -> wasmparser::Result<Self> {
        Validator::new_with_features(FEATURES).validate_all(bytes)?;
        let mut module = Self::default();
        let mut type_indexes = Vec::new().into_iter();
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::TypeSection(types) => {
                    module.types = collect(types.into_iter_err_on_gc_types())?;
                }
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        module.add_import(import?);
                    }
                }
                Payload::FunctionSection(indexes) => type_indexes = collect(indexes)?.into_iter(),
                Payload::TableSection(tables) => {
                    collect(tables)?.into_iter().for_each(|table| module.add_table(table.ty));
                }
                Payload::MemorySection(memories) => {
                    module.memory = collect(memories)?.pop().or(module.memory);
                }
                Payload::GlobalSection(globals) => {
                    for global in collect(globals)? {
                        let origin = Origin::Definition(global.init_expr);
                        module.globals.push(Global { ty: global.ty, origin });
                    }
                }
                Payload::ExportSection(exports) => module.exports = collect(exports)?,
                Payload::StartSection { func, .. } => module.start = Some(func),
                Payload::ElementSection(elements) => module.elements = collect(elements)?,
                Payload::DataSection(data) => module.data = collect(data)?,
                Payload::CodeSectionEntry(body) => {
                    module.mark_mutated_tables(&body)?;
                    let type_index = type_indexes.next().expect("each body has a declaration");
                    let origin = Origin::Definition(body);
                    module.functions.push(Function { type_index, origin });
                }
                Payload::CustomSection(section) => {
                    if let KnownCustom::Name(names) = section.as_known() {
                        // A malformed custom section does not invalidate the module.
                        _ = module.read_names(names);
                    }
                }
                _ => {}
            }
        }
        Ok(module)
    }

    pub fn get_function_type(&self, function: u32) -> &FuncType {
        &self.types[self.functions[function as usize].type_index as usize]
    }

    fn add_table(&mut self, ty: TableType) {
        self.tables.push(Table { ty, is_mutated: false });
    }

    fn add_import(&mut self, import: wasmparser::Import<'_>) {
        let name = match import.module {
            "env" => import.name.to_owned(),
            module => format!("{module}.{}", import.name),
        };
        match import.ty {
            TypeRef::Func(type_index) => {
                self.functions.push(Function { type_index, origin: Origin::Import(name) });
            }
            TypeRef::Global(ty) => self.globals.push(Global { ty, origin: Origin::Import(name) }),
            TypeRef::Table(ty) => self.add_table(ty),
            TypeRef::Memory(ty) => self.memory = Some(ty),
            TypeRef::Tag(_) | TypeRef::FuncExact(_) => unreachable!("validation refuses these"),
        }
    }

    fn mark_mutated_tables(&mut self, body: &FunctionBody<'_>) -> wasmparser::Result<()> {
        for operator in body.get_operators_reader()? {
            if let Operator::TableSet { table }
            | Operator::TableGrow { table }
            | Operator::TableFill { table }
            | Operator::TableInit { table, .. }
            | Operator::TableCopy { dst_table: table, .. } = operator?
            {
                self.tables[table as usize].is_mutated = true;
            }
        }
        Ok(())
    }

    fn read_names(&mut self, subsections: NameSectionReader<'a>) -> wasmparser::Result<()> {
        for subsection in subsections {
            let (names, entries) = match subsection? {
                Name::Function(entries) => (&mut self.function_names, entries),
                Name::Data(entries) => (&mut self.data_names, entries),
                _ => continue,
            };
            names.extend(collect(entries)?.iter().map(|entry| (entry.index, entry.name)));
        }
        Ok(())
    }
}

pub fn collect<T>(
    items: impl IntoIterator<Item = wasmparser::Result<T>>,
) -> wasmparser::Result<Vec<T>> {
    items.into_iter().collect()
}
