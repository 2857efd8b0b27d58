//! Builds C, Lua, wasm3 or WAMR with GCC and picolibc: at `-O2`, or at `-Os` in a build for size.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::{Program, get_stem};

const ADAPTERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers");

/// The Lua core without its compiler and its libraries, which no precompiled kernel needs.
const LUA_RUNTIME: [&str; 16] = [
    "lapi", "lctype", "ldebug", "ldo", "lfunc", "lgc", "lmem", "lobject", "lopcodes", "lstate",
    "lstring", "ltable", "ltm", "lundump", "lvm", "lzio",
];
const LUA_COMPILER: [&str; 5] = ["lauxlib", "lcode", "ldump", "llex", "lparser"];
const LUA_LIBRARY: [&str; 7] =
    ["lauxlib", "lbaselib", "ldump", "lmathlib", "lstrlib", "ltablib", "lutf8lib"];

const WASM3_RUNTIME: [&str; 10] = [
    "m3_bind",
    "m3_code",
    "m3_compile",
    "m3_core",
    "m3_env",
    "m3_exec",
    "m3_function",
    "m3_module",
    "m3_parse",
    "m3_validate",
];

const WAMR_RUNTIME: [&str; 20] = [
    "iwasm/common/arch/invokeNative_thumb_vfp.s",
    "iwasm/common/wasm_c_api.c",
    "iwasm/common/wasm_exec_env.c",
    "iwasm/common/wasm_loader_common.c",
    "iwasm/common/wasm_memory.c",
    "iwasm/common/wasm_native.c",
    "iwasm/common/wasm_runtime_common.c",
    "iwasm/interpreter/wasm_interp_fast.c",
    "iwasm/interpreter/wasm_loader.c",
    "iwasm/interpreter/wasm_runtime.c",
    "shared/mem-alloc/ems/ems_alloc.c",
    "shared/mem-alloc/ems/ems_kfc.c",
    "shared/mem-alloc/mem_alloc.c",
    "shared/utils/bh_bitmap.c",
    "shared/utils/bh_common.c",
    "shared/utils/bh_hashmap.c",
    "shared/utils/bh_leb128.c",
    "shared/utils/bh_list.c",
    "shared/utils/bh_log.c",
    "shared/utils/bh_vector.c",
];

const COREMARK: [&str; 5] = ["list_join", "main", "matrix", "state", "util"];

/// Compiles and links the selected engine, with its implementation of `engine.h`.
pub fn build_engine(sh: &Shell, kernels: &[PathBuf]) -> Result<()> {
    println!("cargo::rerun-if-changed=peers");
    let is_arm = sh.var("CARGO_CFG_TARGET_ARCH")? == "arm";
    let triple = if is_arm { "arm-none-eabi" } else { "riscv64-unknown-elf" };
    let mut build = cc::Build::new();
    build.compiler(format!("{triple}-gcc")).archiver(format!("{triple}-ar"));
    build.opt_level_str(if sh.var("OPT_LEVEL")? == "z" { "s" } else { "2" });
    build.flag("--specs=picolibc.specs").define("NDEBUG", None).include(ADAPTERS);
    build.warnings(false).pic(false).inherit_rustflags(false);
    if sh.var("TARGET")?.ends_with("eabihf") {
        build.flags(["-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16"]);
    }

    if cfg!(feature = "lua") {
        add_lua(sh, &mut build)?;
    } else if cfg!(feature = "wasm3") {
        add_wasm3(sh, &mut build)?;
    } else if cfg!(feature = "wamr") {
        add_wamr(sh, &mut build)?;
    } else if cfg!(feature = "module") {
        add_coremark(sh, &mut build)?;
    } else {
        add_native_kernels(sh, &mut build, kernels)?;
    }
    build.try_compile("engine")?;

    // These precede Rust's `compiler_builtins`, so the peers get their own toolchain's soft floats.
    let compiler = build.try_get_compiler()?;
    let (gcc, flags) = (compiler.path(), compiler.args());
    let multilib = cmd!(sh, "{gcc} {flags...} -print-multi-directory").read()?;
    let libgcc = PathBuf::from(cmd!(sh, "{gcc} {flags...} -print-libgcc-file-name").read()?);
    println!("cargo::rustc-link-search=/usr/lib/picolibc/{triple}/lib/{multilib}");
    println!("cargo::rustc-link-search={}", libgcc.with_file_name("").display());
    println!("cargo::rustc-link-lib=static=c");
    println!("cargo::rustc-link-lib=static=gcc");
    Ok(())
}

fn find_sources(sh: &Shell, directory: &str) -> Result<PathBuf> {
    let root = sh.var("PEER_SOURCES").context("build the peers with `cargo xtask kernels`")?;
    Ok(Path::new(&root).join(directory))
}

/// Also builds `luac`, for the host.
fn add_lua(sh: &Shell, build: &mut cc::Build) -> Result<()> {
    // `luaconf.h` defines `LUA_32BITS` unconditionally, so a copy of the sources is patched.
    let sources = sh.create_dir("lua")?;
    for file in sh.read_dir(find_sources(sh, "lua-src/lua-5.4.9")?)? {
        sh.copy_file(file, &sources)?;
    }
    let config = sh.read_file("lua/luaconf.h")?;
    let (head, tail) = config.split_once("LUA_32BITS\t0").context("no LUA_32BITS in luaconf.h")?;
    sh.write_file("lua/luaconf.h", format!("{head}LUA_32BITS 1{tail}"))?;

    let get_path = |name| sources.join(format!("{name}.c"));
    let host_files = LUA_RUNTIME.into_iter().chain(LUA_COMPILER).map(get_path);
    cmd!(sh, "cc -I {sources} {ADAPTERS}/luac.c {host_files...} -lm -o luac").run()?;

    build.include(&sources);
    // The default seed reads the time of day.
    build.define("luai_makeseed(L)", "0");
    build.files(LUA_RUNTIME.map(get_path)).file(format!("{ADAPTERS}/lua.c"));
    if cfg!(feature = "library") {
        build.files(LUA_LIBRARY.map(get_path)).file(locate_adapter("lua_library.c"));
        build.define("HAS_LIBRARY", None);
    }
    Ok(())
}

fn add_wasm3(sh: &Shell, build: &mut cc::Build) -> Result<()> {
    let sources = find_sources(sh, "wasm3x-sys/wasm3/source")?;
    // Selects wasm3's own settings for microcontrollers, in `m3_config_platforms.h`.
    build.define("PLATFORMIO", None);
    build.define("VALUE_STACK_SIZE", if cfg!(feature = "module") { "16384" } else { "1024" });
    if cfg!(feature = "module") {
        // The setting for microcontrollers, 128, is too low for the modules' functions.
        build.define("d_m3MaxFunctionStackHeight", "1024");
    }
    for function in ["calloc", "realloc", "free"] {
        build.define(function, &*format!("peer_{function}"));
    }
    build.files(WASM3_RUNTIME.map(|name| sources.join(format!("{name}.c"))));
    build.include(sources).files(["wasm3.c", "allocator.c"].map(locate_adapter));
    Ok(())
}

/// The faster of WAMR's two interpreters.
fn add_wamr(sh: &Shell, build: &mut cc::Build) -> Result<()> {
    let sources = find_sources(sh, "wamrx-sys/wasm-micro-runtime/core")?;
    for feature in ["INTERP", "FAST_INTERP", "BULK_MEMORY", "BULK_MEMORY_OPT", "REF_TYPES"] {
        build.define(&format!("WASM_ENABLE_{feature}"), "1");
    }
    build
        .define("WASM_ENABLE_CALL_INDIRECT_OVERLONG", "1")
        .define("WASM_ENABLE_SHRUNK_MEMORY", "0");
    build.define("BUILD_TARGET_THUMB_VFP", None).define("BUILD_TARGET", "\"THUMBV7EM_VFP\"");
    build.define("BH_MALLOC", "wasm_runtime_malloc").define("BH_FREE", "wasm_runtime_free");
    let iwasm = ["iwasm/common", "iwasm/include", "iwasm/interpreter"];
    let shared = ["shared/mem-alloc", "shared/platform/include", "shared/utils"];
    build.includes(iwasm.iter().chain(&shared).map(|directory| sources.join(directory)));
    build.files(WAMR_RUNTIME.map(|file| sources.join(file))).include(locate_adapter("wamr"));
    build.files(["wamr/engine.c", "allocator.c"].map(locate_adapter));
    Ok(())
}

fn add_coremark(sh: &Shell, build: &mut cc::Build) -> Result<()> {
    let sources = find_sources(sh, "coremark")?;
    build.files(COREMARK.map(|name| sources.join(format!("core_{name}.c"))));
    build.define("main", "run_coremark").include(sources).include(locate_adapter("coremark"));
    build.file(locate_adapter("coremark/engine.c"));
    Ok(())
}

fn locate_adapter(path: &str) -> PathBuf {
    Path::new(ADAPTERS).join(path)
}

/// Gives each kernel's functions a prefix, and lists the kernels in `kernels.inc`.
fn add_native_kernels(sh: &Shell, build: &mut cc::Build, kernels: &[PathBuf]) -> Result<()> {
    let mut list = String::new();
    let mut objects = Vec::new();
    for kernel in kernels {
        let name = get_stem(kernel);
        let mut unit = build.clone();
        unit.define("run", &*format!("{name}_run")).define("setup", &*format!("{name}_setup"));
        objects.extend(unit.file(kernel.join("kernel.c")).try_compile_intermediates()?);
        list += &format!("KERNEL({name})\n");
    }
    sh.write_file("kernels.inc", list)?;
    build.objects(objects).include(sh.current_dir()).file(format!("{ADAPTERS}/native.c"));
    Ok(())
}

pub fn compile_kernel(sh: &Shell, kernel: &Path) -> Result<Vec<Program>> {
    if cfg!(feature = "wasm3") {
        // The report takes the best of these, for each figure.
        return ["-O3", "-Os", "-Oz"].iter().map(|level| compile_wasm(sh, kernel, level)).collect();
    }
    let (engine, image) = if cfg!(feature = "lua") {
        ("lua", cmd!(sh, "./luac {kernel}/kernel.lua").output()?.stdout)
    } else {
        // A native kernel is linked in, and `native.c` finds it by name.
        ("c", get_stem(kernel).into_bytes())
    };
    Ok(vec![Program { engine: engine.into(), image, linear_memory_size: 0 }])
}

fn compile_wasm(sh: &Shell, kernel: &Path, level: &str) -> Result<Program> {
    let features = ["-msign-ext", "-ffreestanding"];
    cmd!(sh, "clang --target=wasm32 {level} {features...} -c {kernel}/kernel.c -o kernel.o")
        .run()?;
    let exports = ["--no-entry", "--export=run", "--export-if-defined=setup"];
    let layout = ["--global-base=16", "-zstack-size=64", "--strip-all", "--compress-relocations"];
    let log = cmd!(sh, "wasm-ld --verbose {exports...} {layout...} kernel.o -o kernel.wasm")
        .read_stderr()?;
    let stack_top = log.lines().find(|line| line.contains("mem: stack top"));
    let stack_top = stack_top.and_then(|line| line.rsplit(' ').next());
    Ok(Program {
        engine: "wasm3".into(),
        image: sh.read_binary_file("kernel.wasm")?,
        linear_memory_size: stack_top.context("wasm-ld logged no stack top")?.parse()?,
    })
}
