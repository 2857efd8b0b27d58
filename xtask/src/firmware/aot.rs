//! `aot`: boots `examples/firmware/native`, which compares native code with the interpreter.

use anyhow::Result;
use xshell::Shell;

use super::kernels::Board;
use super::qemu::{Image, lines};
use crate::cross;

#[derive(clap::Args)]
pub struct Args {
    /// The boards to run
    #[arg(long, value_delimiter = ',', default_value = "m4,m0,rv32")]
    board: Vec<Board>,
    /// The seed of the first generated script
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many scripts to generate. The Cortex-M0's flash holds about six
    #[arg(long, default_value_t = 3)]
    count: u64,
    /// Generate WebAssembly modules in place of scripts
    #[arg(long)]
    wasm: bool,
}

pub fn run(sh: &Shell, Args { board: boards, seed, count, wasm }: Args) -> Result<()> {
    cross::prepare(sh, &Vec::from_iter(boards.iter().map(|board| board.get_settings().1)))?;
    sh.change_dir("examples/firmware");
    sh.set_var("FIRST_SEED", seed.to_string());
    sh.set_var("END_SEED", seed.saturating_add(count).to_string());
    for board in boards {
        let (_, target, options) = board.get_settings();
        let image = Image { target, program: "native", profile: "small" };
        image.find_emulator(sh)?;
        let console = image.boot(sh, if wasm { "wasm" } else { "" }, options)?;
        lines(&console, "native").for_each(|summary| println!("{target:28} passed: {summary}"));
    }
    Ok(())
}
