//! The targets of ahead-of-time compilation, and what each compiler must be told about them.

use hakmem_core::codegen::c::Hardware;
use hakmem_core::codegen::ir::Width;
use object::Architecture;

/// One instruction set.
pub struct Family {
    pub architecture: Architecture,
    pub pointer_width: Width,
    pub clang_target: &'static str,
    pub gcc_program: &'static str,
    /// The Debian package of `gcc_program`.
    pub gcc_package: &'static str,
    /// These keep the code position-independent, and off registers that the host may reserve.
    pub flags: &'static str,
}

const THUMB: Family = Family {
    architecture: Architecture::Arm,
    pointer_width: Width::U32,
    clang_target: "arm-none-eabi",
    gcc_program: "arm-none-eabi-gcc",
    gcc_package: "gcc-arm-none-eabi",
    flags: "-mthumb -fPIC",
};
const RISCV32: Family = Family {
    architecture: Architecture::Riscv32,
    pointer_width: Width::U32,
    clang_target: "riscv32-unknown-elf",
    gcc_program: "riscv64-unknown-elf-gcc",
    gcc_package: "gcc-riscv64-unknown-elf",
    flags: "-mcmodel=medany -mno-relax -msmall-data-limit=0 -fno-jump-tables",
};
const RISCV64: Family = Family {
    architecture: Architecture::Riscv64,
    pointer_width: Width::U64,
    clang_target: "riscv64-unknown-elf",
    ..RISCV32
};
const AARCH64: Family = Family {
    architecture: Architecture::Aarch64,
    pointer_width: Width::U64,
    clang_target: "aarch64-linux-gnu",
    gcc_program: "aarch64-linux-gnu-gcc",
    gcc_package: "gcc-aarch64-linux-gnu",
    flags: "-fPIC -mcmodel=tiny -ffixed-x18",
};
const X86_64: Family = Family {
    architecture: Architecture::X86_64,
    pointer_width: Width::U64,
    clang_target: "x86_64-linux-gnu",
    gcc_program: "x86_64-linux-gnu-gcc",
    gcc_package: "gcc",
    flags: "-fPIC -mno-red-zone",
};

const INTEGERS: Hardware = Hardware { has_f32: false, has_f64: false, has_division: true };
const SINGLES: Hardware = Hardware { has_f32: true, ..INTEGERS };
const DOUBLES: Hardware = Hardware { has_f64: true, ..SINGLES };

pub struct Target {
    /// Rust's name for it.
    pub triple: &'static str,
    pub family: Family,
    pub hardware: Hardware,
    pub flags: &'static str,
}

const fn define(
    triple: &'static str,
    family: Family,
    hardware: Hardware,
    flags: &'static str,
) -> Target {
    Target { triple, family, hardware, flags }
}

#[rustfmt::skip]
pub const TARGETS: &[Target] = &[
    define("thumbv6m-none-eabi", THUMB, Hardware { has_division: false, ..INTEGERS }, "-march=armv6s-m -mfloat-abi=soft -fno-jump-tables"),
    define("thumbv7m-none-eabi", THUMB, INTEGERS, "-mcpu=cortex-m3 -mfloat-abi=soft"),
    define("thumbv7em-none-eabi", THUMB, INTEGERS, "-mcpu=cortex-m4 -mfloat-abi=soft"),
    define("thumbv7em-none-eabihf", THUMB, SINGLES, "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16"),
    define("thumbv8m.main-none-eabi", THUMB, INTEGERS, "-march=armv8-m.main -mfloat-abi=soft"),
    define("thumbv8m.main-none-eabihf", THUMB, SINGLES, "-march=armv8-m.main -mfloat-abi=hard -mfpu=fpv5-sp-d16"),
    define("riscv32imc-unknown-none-elf", RISCV32, INTEGERS, "-march=rv32imc -mabi=ilp32"),
    define("riscv32imac-unknown-none-elf", RISCV32, INTEGERS, "-march=rv32imac -mabi=ilp32"),
    define("riscv64imac-unknown-none-elf", RISCV64, INTEGERS, "-march=rv64imac -mabi=lp64"),
    define("riscv64gc-unknown-none-elf", RISCV64, DOUBLES, "-march=rv64gc -mabi=lp64d"),
    define("aarch64-unknown-none", AARCH64, DOUBLES, "-mstrict-align"),
    define("aarch64-unknown-none-softfloat", AARCH64, INTEGERS, "-mstrict-align -mgeneral-regs-only"),
    define("aarch64-unknown-linux-gnu", AARCH64, DOUBLES, ""),
    define("aarch64-unknown-linux-musl", AARCH64, DOUBLES, ""),
    define("x86_64-unknown-none", X86_64, INTEGERS, "-mno-sse -mno-mmx"),
    define("x86_64-unknown-linux-gnu", X86_64, DOUBLES, ""),
    define("x86_64-unknown-linux-musl", X86_64, DOUBLES, ""),
];
