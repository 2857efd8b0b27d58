//! Running the C compiler and its linker, and reading what they produce.

use super::error::NativeError;
use super::targets::Target;
use hakmem_core::codegen::c::parse_frame_sizes;
use object::{Object, ObjectSection, ObjectSymbol, SectionFlags};
use std::collections::HashMap;
use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::{env, fs};

/// Floats must round as in the interpreter, and nothing may need a runtime library.
const FLAGS: &str = "-O2 -ffreestanding -fno-lto -fno-fast-math -ffp-contract=off -fno-math-errno \
    -fno-stack-protector -fno-unwind-tables -fno-asynchronous-unwind-tables -fvisibility=hidden \
    -fno-strict-aliasing -ffunction-sections -fstack-usage";

/// Linked, position-independent code.
pub struct MachineCode {
    pub bytes: Vec<u8>,
    /// The offset in `bytes` of each function.
    pub symbols: HashMap<String, u32>,
    /// The name of each function, and the bytes of its stack frame.
    pub frame_sizes: Vec<(String, usize)>,
}

/// A C compiler for one target.
pub struct Toolchain<'a> {
    /// The program and its first arguments.
    command: Vec<OsString>,
    is_clang: bool,
    target: &'a Target,
}

impl<'a> Toolchain<'a> {
    /// The environment variables that name the compiler for `target`, as the `cc` crate orders them.
    pub fn list_variables(target: &Target) -> [String; 3] {
        [format!("CC_{}", target.triple.replace(['-', '.'], "_")), "TARGET_CC".into(), "CC".into()]
    }

    /// The compiler of `command`, of the environment, or else the first that is installed.
    pub fn find(target: &'a Target, command: Option<&[OsString]>) -> Result<Self, NativeError> {
        let mut values =
            Self::list_variables(target).into_iter().filter_map(|it| env::var(it).ok());
        let named = values.find(|value| !value.trim().is_empty());
        let named = named.map(|value| value.split_whitespace().map(OsString::from).collect());
        let open = |command: Vec<OsString>| {
            let mut toolchain = Self { command, is_clang: false, target };
            toolchain.is_clang =
                toolchain.run(["--version"].map(OsString::from))?.contains("clang");
            Ok(toolchain)
        };
        if let Some(command) = command.map(<[_]>::to_vec).or(named) {
            return open(command);
        }
        let family = &target.family;
        [family.gcc_program, "clang"].into_iter().find_map(|it| open(vec![it.into()]).ok()).ok_or_else(|| {
            NativeError(format!(
                "no C compiler for {}: install {} (Debian's package {}), or clang and lld, or set CC",
                target.triple, family.gcc_program, family.gcc_package
            ))
        })
    }

    /// Returns the compiler's standard output.
    fn run(&self, arguments: impl IntoIterator<Item = OsString>) -> Result<String, NativeError> {
        let (program, first_arguments) = self
            .command
            .split_first()
            .ok_or(NativeError("the C compiler's command is empty".into()))?;
        let name = program.display();
        let output = Command::new(program)
            .args(first_arguments)
            .args(arguments)
            .stdin(Stdio::null())
            .output();
        let output =
            output.map_err(|error| NativeError(format!("cannot run `{name}`: {error}")))?;
        if !output.status.success() {
            let (triple, messages) = (self.target.triple, String::from_utf8_lossy(&output.stderr));
            let hint = if self.is_clang { " (clang needs lld)" } else { "" };
            return Err(NativeError(format!(
                "`{name}` failed for {triple}{hint}:\n{}",
                messages.trim_end()
            )));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    pub fn compile(&self, source: &str) -> Result<MachineCode, NativeError> {
        let directory = tempfile::tempdir()?;
        let [c_file, object_file, report_file, script_file, elf_file] =
            ["code.c", "code.o", "code.su", "link.ld", "code.elf"]
                .map(|it| directory.path().join(it));
        fs::write(&c_file, [source, include_str!("support.c")].concat())?;
        fs::write(&script_file, include_str!("link.ld"))?;

        let (family, flags) = (&self.target.family, self.target.flags);
        let clang_target = self.is_clang.then(|| format!("--target={}", family.clang_target));
        let list_flags = |more: &str| -> Vec<OsString> {
            let lists = [clang_target.as_deref().unwrap_or_default(), family.flags, flags, more];
            lists.into_iter().flat_map(str::split_whitespace).map(OsString::from).collect()
        };
        let files = ["-c".into(), c_file.into(), "-o".into(), object_file.clone().into()];
        self.run(list_flags(FLAGS).into_iter().chain(files))?;

        let linker = if self.is_clang { "-fuse-ld=lld" } else { "" };
        let link_flags = format!(
            "{linker} -nostdlib -static -Wl,--gc-sections,--emit-relocs,--build-id=none,-e,entry0"
        );
        let files = [
            "-T".into(),
            script_file.into(),
            object_file.into(),
            "-o".into(),
            elf_file.clone().into(),
        ];
        self.run(list_flags(&link_flags).into_iter().chain(files))?;

        let frame_sizes = parse_frame_sizes(&fs::read_to_string(report_file)?)
            .ok_or(NativeError("the C compiler's -fstack-usage reported no bound".into()))?;
        self.read_code(&fs::read(elf_file)?, frame_sizes)
    }

    /// Fails unless all of `elf` is in one section that can run at any address.
    fn read_code(
        &self,
        elf: &[u8],
        frame_sizes: Vec<(String, usize)>,
    ) -> Result<MachineCode, NativeError> {
        let reject = |problem: &str| NativeError(format!("the C compiler's output {problem}"));
        let file =
            object::File::parse(elf).map_err(|error| reject(&format!("is not ELF: {error}")))?;
        if file.architecture() != self.target.family.architecture {
            return Err(reject(&format!(
                "is for {:?}, not {}",
                file.architecture(),
                self.target.triple
            )));
        }
        let text = file.section_by_name(".text").ok_or_else(|| reject("has no code"))?;
        let is_loaded = |it: &object::Section| matches!(it.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(object::elf::SHF_ALLOC));
        if let Some(other) =
            file.sections().find(|it| it.size() != 0 && is_loaded(it) && it.index() != text.index())
        {
            return Err(reject(&format!("has the section {}", other.name().unwrap_or_default())));
        }
        if text.relocations().any(|(_, it)| it.kind() == object::RelocationKind::Absolute) {
            return Err(reject("is not position-independent"));
        }
        let symbols = file.symbols().filter(|symbol| symbol.section_index() == Some(text.index()));
        let symbols = symbols.filter_map(|it| {
            Some((it.name().ok()?.into(), (it.address() - text.address()) as u32))
        });
        let bytes = text.data().map_err(|error| reject(&format!("is damaged: {error}")))?.to_vec();
        Ok(MachineCode { bytes, symbols: symbols.collect(), frame_sizes })
    }
}
