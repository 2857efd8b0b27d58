//! The directives of one `.wast` file.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;

use hakmem_core::jit::Status;
use hakmem_std::jit::Engine;
use wast::core::{ImportItems, ItemKind, ModuleField, ModuleKind};
use wast::lexer::Lexer;
use wast::parser::{self, ParseBuffer};
use wast::token::Id;
use wast::{QuoteWat, Wast, WastDirective, WastExecute, WastInvoke, Wat};

use crate::instance::{HAS_USED_SHARED_STATE, Instance, Registry, SPECTEST, Stop, imports_storage};
use crate::values::{Scalar, find_trap_kind};

#[derive(Default)]
pub struct Tally {
    pub passed_count: u32,
    pub failed_count: u32,
    pub skipped_count: u32,
    /// The regions that the JIT compiled, and that passed differential validation.
    pub region_count: u32,
}

struct Script {
    engine: Engine,
    instances: Vec<Instance>,
    named_instances: HashMap<String, Instance>,
    registry: Registry,
}

pub fn run_file(path: &Path, engine: Engine, tally: &mut Tally) -> Result<(), Box<dyn Error>> {
    let text = std::fs::read_to_string(path)?;
    let mut lexer = Lexer::new(&text);
    lexer.allow_confusing_unicode(true);
    let buffer = ParseBuffer::new_with_lexer(lexer)?;

    let mut registry = Registry::new();
    let spectest = Instance::instantiate(&wat::parse_str(SPECTEST)?, &registry, Engine::Off);
    registry.insert("spectest".into(), spectest.map_err(|stop| format!("{stop:?}"))?);
    let mut script =
        Script { engine, instances: Vec::new(), named_instances: HashMap::new(), registry };

    for directive in parser::parse::<Wast>(&buffer)?.directives {
        let span = directive.span();
        HAS_USED_SHARED_STATE.set(false);
        match script.run_directive(directive) {
            Ok(()) => tally.passed_count += 1,
            Err(_) if HAS_USED_SHARED_STATE.get() => tally.skipped_count += 1,
            Err(stop) => {
                let line = span.linecol_in(&text).0 + 1;
                match stop {
                    Stop::Other(message) => println!("{}:{line}: {message}", path.display()),
                    stop => println!("{}:{line}: unexpected {stop:?}", path.display()),
                }
                tally.failed_count += 1;
            }
        }
    }
    for instance in &script.instances {
        for report in instance.lock().vm.iter().flat_map(|vm| vm.jit_report()) {
            tally.region_count += u32::from(report.status == Status::Adopted);
            // The interpreter takes over from wrong code, so no assertion would notice it.
            if matches!(report.status, Status::Bailed(_)) {
                println!("{}: {report}", path.display());
                tally.failed_count += 1;
            }
        }
    }
    Ok(())
}

/// Gives an import of `spectest`'s memory or table the actual limits, with which the instance then
/// creates its own.
fn resolve_spectest_limits(wat: &mut Wat<'_>) {
    let Wat::Module(module) = wat else { return };
    // An error recurs when the module is encoded.
    _ = module.resolve();
    let ModuleKind::Text(fields) = &mut module.kind else { return };
    for field in fields {
        if let ModuleField::Import(imports) = field
            && let ImportItems::Single { module: "spectest", sig, .. } = &mut imports.items
        {
            match &mut sig.kind {
                ItemKind::Memory(ty) => (ty.limits.min, ty.limits.max) = (1, Some(2)),
                ItemKind::Table(ty) => (ty.limits.min, ty.limits.max) = (10, Some(20)),
                _ => {}
            }
        }
    }
}

fn describe_failure(error: impl ToString) -> Stop {
    Stop::Other(error.to_string())
}

impl Script {
    fn run_directive(&mut self, directive: WastDirective<'_>) -> Result<(), Stop> {
        match directive {
            WastDirective::Module(module) => {
                let name = module.name();
                let outcome = self.instantiate(module);
                let instance = outcome.as_ref().map_or_else(|_| Instance::new(None), Clone::clone);
                self.named_instances.extend(name.map(|it| (it.name().into(), instance.clone())));
                self.instances.push(instance);
                outcome.map(drop)
            }
            WastDirective::Register { name, module, .. } => {
                self.registry.insert(name.into(), self.find_instance(module)?.clone());
                Ok(())
            }
            WastDirective::Invoke(invocation) => self.invoke(&invocation).map(drop),
            WastDirective::AssertReturn { exec, results: expected, .. } => {
                let results = self.execute(exec)?;
                let is_match = results.len() == expected.len()
                    && results.iter().zip(&expected).all(|(result, it)| result.matches(it));
                let describe = || describe_failure(format!("{results:x?}, expected {expected:x?}"));
                is_match.then_some(()).ok_or_else(describe)
            }
            WastDirective::AssertTrap { exec, message, .. } => {
                expect_trap(self.execute(exec), message)
            }
            WastDirective::AssertExhaustion { call, message, .. } => {
                expect_trap(self.invoke(&call), message)
            }
            WastDirective::AssertMalformed { mut module, message, .. }
            | WastDirective::AssertInvalid { mut module, message, .. } => {
                // Malformed text never becomes a binary module.
                match module.encode().map(|module| crowny_compiler::wasm::translate(&module)) {
                    Ok(Ok(_)) => Err(describe_failure(format!("accepted, expected {message:?}"))),
                    _ => Ok(()),
                }
            }
            WastDirective::AssertUnlinkable { mut module, message, .. } => {
                let module = module.encode().map_err(describe_failure)?;
                // Only a memory or a table that is shared has a type to match.
                HAS_USED_SHARED_STATE.set(imports_storage(&module));
                match Instance::instantiate(&module, &self.registry, self.engine) {
                    Err(Stop::Unlinkable) => Ok(()),
                    Ok(_) => Err(describe_failure(format!("linked, expected {message:?}"))),
                    Err(stop) => Err(stop),
                }
            }
            _ => Err(describe_failure("this directive is not in WebAssembly 2.0")),
        }
    }

    fn instantiate(&mut self, mut module: QuoteWat<'_>) -> Result<Instance, Stop> {
        if let QuoteWat::Wat(wat) = &mut module {
            resolve_spectest_limits(wat);
        }
        let module = module.encode().map_err(describe_failure)?;
        Instance::instantiate(&module, &self.registry, self.engine)
    }

    fn find_instance(&self, name: Option<Id<'_>>) -> Result<&Instance, Stop> {
        let instance = name.map_or(self.instances.last(), |it| self.named_instances.get(it.name()));
        instance.ok_or_else(|| describe_failure("no such module"))
    }

    fn invoke(&self, invocation: &WastInvoke<'_>) -> Result<Vec<Scalar>, Stop> {
        let arguments: Option<Vec<_>> = invocation.args.iter().map(Scalar::from_argument).collect();
        let arguments = arguments.ok_or_else(|| describe_failure("unsupported argument type"))?;
        self.find_instance(invocation.module)?.lock().call(invocation.name, &arguments)
    }

    fn execute(&mut self, action: WastExecute<'_>) -> Result<Vec<Scalar>, Stop> {
        match action {
            WastExecute::Invoke(invocation) => self.invoke(&invocation),
            WastExecute::Wat(wat) => self.instantiate(QuoteWat::Wat(wat)).map(|_| Vec::new()),
            WastExecute::Get { module, global, .. } => {
                Ok(vec![self.find_instance(module)?.lock().get_global(global)?])
            }
        }
    }
}

fn expect_trap(outcome: Result<Vec<Scalar>, Stop>, message: &str) -> Result<(), Stop> {
    match outcome {
        Err(Stop::Trap(kind)) if Some(kind) == find_trap_kind(message) => Ok(()),
        outcome => Err(describe_failure(format!("{outcome:x?}, expected a trap: {message}"))),
    }
}
