//! `crowny run`.

use std::alloc::GlobalAlloc;
use std::ffi::OsString;
use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::path::Path;
use std::sync::Arc;

use hakmem_core::bytecode::{Feature, Op};
use hakmem_core::vm::{Builder, Error, Image, Trap, Vm};

use crate::console::{Console, Sink};
use crate::failure::Failure;
use crate::host::{self, Budgets, HEAP};
use crate::invoke::Invocation;
use crate::profile::{CountingHeap, Recorder};
use crate::program::{CompileOptions, FileKind, Program};
use crate::wasi;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    budgets: Budgets,
    /// Call this function after the top level, with ARGS as its arguments, and print its results
    #[arg(long, value_name = "NAME")]
    invoke: Option<String>,
    #[command(flatten)]
    jit: crate::jit::Options,
    #[command(flatten)]
    profile: crate::profile::Options,
    #[command(flatten)]
    compile: CompileOptions,
    /// The script or image, then the strings that `args()` returns
    #[arg(required = true, trailing_var_arg = true, num_args = 1.., value_names = ["FILE", "ARGS"])]
    command: Vec<OsString>,
}

pub fn run(options: Options) -> Result<(), Failure> {
    let (file, arguments) = options.command.split_first().expect("clap requires the file");
    let arguments = arguments.iter().map(|argument| {
        let refusal = || Failure::Refused(format!("the argument {argument:?} is not UTF-8"));
        argument.to_str().ok_or_else(refusal)
    });
    let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
    let file = Path::new(file);
    let program = Program::load(file, &options.compile)?;
    let image = program.image()?;

    let program_name = file.to_string_lossy();
    let command_line = [&[&*program_name], &arguments[..]].concat();
    if options.profile.is_enabled() {
        let heap = Arc::new(CountingHeap::default());
        let builder = Vm::builder(image, &*heap).observe(Recorder::new(heap.clone()));
        execute(builder, &program, image, &command_line, &options)
    } else {
        let builder = Vm::builder(image, &HEAP).jit(options.jit.jit());
        execute(builder, &program, image, &command_line, &options)
    }
}

/// Runs `program`, whose file name starts `command_line`.
fn execute<'a, A: GlobalAlloc>(
    builder: Builder<'a, A>,
    program: &Program,
    image: Image<'a>,
    command_line: &'a [&'a str],
    options: &Options,
) -> Result<(), Failure> {
    let (file, arguments) = (Path::new(command_line[0]), &command_line[1..]);
    let memory = options.budgets.memory.unwrap_or(usize::MAX);
    let builder = builder.memory(memory).fuel_per_call(options.budgets.fuel.unwrap_or(u64::MAX));
    let console = Console::new(io::stdin(), Sink::Buffered, memory as u64);
    let builder = host::bind_functions(builder, console, arguments);
    let mut vm = wasi::bind_imports(builder, image, command_line)
        .allow_unbound()
        .load()
        .map_err(|error| Failure::about(file, error))?;
    let is_guest = program.kind() == FileKind::WebAssembly
        || image.header().features & Feature::Memory.bit() != 0;
    let parse_invocation = |name| Invocation::parse(vm.image(), name, arguments, is_guest);
    let invocation = options.invoke.as_deref().map(parse_invocation).transpose()?;
    if invocation.is_none() && !is_guest && vm.function("main").is_ok() && does_nothing(vm.image())
    {
        // There is nowhere to report a failure to write to stderr.
        let _ = writeln!(io::stderr(), "note: nothing calls `main`; end the script with `main();`");
    }
    let outcome = vm.run().and_then(|()| match invocation {
        Some(invocation) => invocation.call(&mut vm),
        None if is_guest => vm.call("_start", ()),
        None => Ok(()),
    });
    let (output, regions) = (vm.state_mut().finish(), vm.jit_report());
    let exit_status = vm.state().exit_status;
    let profiled = vm.get_observer().map_or(Ok(()), |recorder| {
        options.profile.report(recorder, vm.image(), program.compilation())
    });
    // The process is about to end, which frees the objects faster than a sweep would.
    std::mem::forget(vm);

    output.map_err(Failure::Output)?;
    options.jit.report(&regions);
    profiled?;
    if let Some(status) = exit_status {
        return Err(Failure::Exit(status));
    }
    outcome.map_err(|error| match error {
        Error::Trap(trap) => match program.compilation() {
            Some(compilation) => Failure::Trap(Box::new(compilation.describe_trap(&trap))),
            None => Failure::Stopped(format_backtrace(&trap, image)),
        },
        _ => Failure::about(file, error),
    })
}

/// Whether the top level, which comes first, ends at once.
fn does_nothing(image: Image) -> bool {
    image.instruction(0).is_some_and(|first| first.op == Op::Halt)
}

fn format_backtrace(trap: &Trap, image: Image) -> String {
    let mut text = trap.to_string();
    // Writing to a string cannot fail.
    for frame in trap.backtrace(image).skip(1) {
        let _ = write!(text, "\n  called from {frame}");
    }
    if trap.omitted_frames() > 0 {
        let _ = write!(text, "\n  and {} more calls", trap.omitted_frames());
    }
    text
}
