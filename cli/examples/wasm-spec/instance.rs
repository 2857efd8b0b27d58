//! A module in a VM of its own, linked to other VMs through host functions.

use std::alloc::System;
use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use crowny_compiler::wasm::Translator;
use hakmem_core::bytecode::{Global, Section, Symbol, Type};
use hakmem_core::vm::{Builder, Error, Image, TrapKind, Vm};
use hakmem_std::jit::Engine;
use wasmparser::{GlobalType, Import, Parser, Payload, TypeRef};

use crate::values::Scalar;

/// The module that the test suite expects of a host.
pub const SPECTEST: &str = r#"(module
    (func (export "print"))
    (func (export "print_i32") (param i32))
    (func (export "print_i64") (param i64))
    (func (export "print_f32") (param f32))
    (func (export "print_f64") (param f64))
    (func (export "print_i32_f32") (param i32 f32))
    (func (export "print_f64_f64") (param f64 f64))
    (global (export "global_i32") i32 (i32.const 666))
    (global (export "global_i64") i64 (i64.const 666))
    (global (export "global_f32") f32 (f32.const 666.6))
    (global (export "global_f64") f64 (f64.const 666.6)))"#;

/// Why a directive has no result.
#[derive(Debug)]
pub enum Stop {
    Trap(TrapKind),
    Unlinkable,
    Other(String),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        match error {
            Error::Trap(trap) => Self::Trap(IMPORT_TRAP.take().unwrap_or(trap.kind())),
            Error::Unbound(_) | Error::Mismatch { .. } => Self::Unlinkable,
            error => Self::Other(error.to_string()),
        }
    }
}

thread_local! {
    /// Whether the current directive has used an instance that should share state with another.
    pub static HAS_USED_SHARED_STATE: Cell<bool> = const { Cell::new(false) };
    /// The trap of an imported function, which its caller sees as `TrapKind::Host`.
    static IMPORT_TRAP: Cell<Option<TrapKind>> = const { Cell::new(None) };
}

pub struct State {
    /// `None` if instantiation failed.
    pub vm: Option<Vm<'static, System>>,
    /// Whether it should share a memory, a table or a global with another instance. Each has its own.
    is_shared: bool,
}

#[derive(Clone)]
pub struct Instance(Arc<Mutex<State>>);

pub type Registry = HashMap<String, Instance>;

fn list_imports(module: &[u8]) -> impl Iterator<Item = Import<'_>> {
    let sections = Parser::new(0).parse_all(module).filter_map(|payload| match payload {
        Ok(Payload::ImportSection(imports)) => Some(imports),
        _ => None,
    });
    sections.flat_map(|imports| imports.into_imports().flatten())
}

/// Whether `module` imports a memory or a table.
pub fn imports_storage(module: &[u8]) -> bool {
    list_imports(module).any(|import| matches!(import.ty, TypeRef::Memory(_) | TypeRef::Table(_)))
}

fn find_function<'a>(image: Image<'a>, name: &str) -> Option<Symbol<'a>> {
    let symbols = (1..image.count(Section::Functions))
        .filter_map(|index| image.record_text(Section::Functions, index));
    symbols.map(Symbol::parse).find(|symbol| symbol.name == name)
}

fn format_declaration(
    import: &Import<'_>,
    parameters: impl Iterator<Item = Type>,
    result: Type,
) -> String {
    let name = format!("{}.{}", import.module, import.name);
    let parameters = Vec::from_iter(parameters.map(Type::name)).join(", ");
    match result {
        Type::Unit => format!("fn {name}({parameters})"),
        _ => format!("fn {name}({parameters}) -> {}", result.name()),
    }
}

impl Instance {
    pub fn new(vm: Option<Vm<'static, System>>) -> Self {
        Self(Arc::new(Mutex::new(State { vm, is_shared: HAS_USED_SHARED_STATE.get() })))
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("a panic ends the run")
    }

    pub fn instantiate(module: &[u8], registry: &Registry, engine: Engine) -> Result<Self, Stop> {
        let bytes = Translator::new().floats_as_bits().translate(module);
        let bytes = bytes.map_err(|error| Stop::Other(error.to_string()))?.leak();
        let image = Image::new(bytes).map_err(|error| Stop::Other(error.to_string()))?;
        let jit = engine.jit().foreground().without_self_test().eager().hot_at(1);
        let mut builder = Vm::builder(image, &System).jit(jit.max_regions(usize::MAX));
        for import in list_imports(module) {
            match (import.ty, registry.get(import.module)) {
                (TypeRef::Func(_), Some(exporter)) => {
                    exporter.link_function(&import, &mut builder)?
                }
                (TypeRef::Global(ty), Some(exporter)) => {
                    exporter.link_global(&import, ty, &mut builder)?
                }
                (TypeRef::Func(_) | TypeRef::Global(_), None) => {}
                (_, Some(exporter)) if import.module != "spectest" => exporter.lock().share(),
                _ => {}
            }
        }
        let mut vm = builder.load()?;
        vm.run()?;
        Ok(Self::new(Some(vm)))
    }

    /// Binds this instance's export to `import`, with the export's own type, if there is one.
    fn link_function(
        &self,
        import: &Import<'_>,
        builder: &mut Builder<'static, System>,
    ) -> Result<(), Stop> {
        let mut state = self.lock();
        let Some(symbol) = find_function(state.get_vm()?.image(), import.name) else {
            return Ok(());
        };
        let declaration = format_declaration(import, symbol.parameters(), symbol.result());
        let (name, exporter) = (import.name.to_owned(), self.clone());
        Ok(builder.bind_dynamic(&declaration, move |_, arguments, call| {
            let arguments = Vec::from_iter(arguments.iter().filter_map(Scalar::from_value));
            match exporter.lock().call(&name, &arguments) {
                Ok(results) => call.finish(&results.first().map_or(().into(), |it| it.to_value())),
                Err(stop) => {
                    IMPORT_TRAP.set(if let Stop::Trap(kind) = stop { Some(kind) } else { None });
                    call.fail("the imported function failed")
                }
            }
        })?)
    }

    /// As [`link_function`](Self::link_function), with a function that returns the global's value.
    fn link_global(
        &self,
        import: &Import<'_>,
        ty: GlobalType,
        builder: &mut Builder<'static, System>,
    ) -> Result<(), Stop> {
        let mut state = self.lock();
        let image = state.get_vm()?.image();
        let globals = Vec::from_iter(image.records::<Global>(Section::Globals));
        let Some(global) = globals.iter().find(|it| image.symbol(it.symbol).name == import.name)
        else {
            return Ok(());
        };
        let declaration =
            format_declaration(import, [].into_iter(), image.symbol(global.symbol).result());
        // A reference has a meaning only in its own instance.
        if ty.mutable || global.mutable || ty.content_type.is_reference_type() {
            state.share();
        }
        let value = state.get_global(import.name)?;
        Ok(builder.bind_dynamic(&declaration, move |_, _, call| call.finish(&value.to_value()))?)
    }
}

impl State {
    fn share(&mut self) {
        self.is_shared = true;
        HAS_USED_SHARED_STATE.set(true);
    }

    fn get_vm(&mut self) -> Result<&mut Vm<'static, System>, Stop> {
        self.vm.as_mut().ok_or(Stop::Other("the module was not instantiated".into()))
    }

    fn access_state(&mut self) -> Result<&mut Vm<'static, System>, Stop> {
        HAS_USED_SHARED_STATE.set(HAS_USED_SHARED_STATE.get() || self.is_shared);
        self.get_vm()
    }

    pub fn get_global(&mut self, name: &str) -> Result<Scalar, Stop> {
        let value = self.access_state()?.get_global_dynamic(name)?;
        Scalar::from_value(&value).ok_or(Stop::Other("the global is not a number".into()))
    }

    pub fn call(&mut self, name: &str, arguments: &[Scalar]) -> Result<Vec<Scalar>, Stop> {
        let vm = self.access_state()?;
        let name = if name.is_empty() { "(empty)" } else { name };
        let arguments = Vec::from_iter(arguments.iter().map(|argument| argument.to_value()));
        let first = Scalar::from_value(&vm.call_dynamic(name, arguments)?);
        let later = (1..).map_while(|position| {
            Scalar::from_value(&vm.get_global_dynamic(&format!("{name}.{position}")).ok()?)
        });
        Ok(first.into_iter().chain(later).collect())
    }
}
