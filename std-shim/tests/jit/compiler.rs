//! The C compiler's surroundings, and the ways in which they go wrong.

use crate::{assert_all_adopted, builder, give_turn, run, statuses};
use hakmem_core::jit::{Jit, Status};
use hakmem_core::vm::Vm;
use hakmem_std::jit::{Cc, Engine};
use std::alloc::System;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;

const SUM: &str = "let mut sum = 0; for i in 0..1000 { sum += i; }";

fn shell(script: &str) -> Cc {
    Cc::new().command(["sh", "-c", script, "sh"])
}

/// Why `cc` makes no code for a script, which must give its answer all the same.
fn failure(cc: Cc) -> String {
    let mut vm = run(SUM, Jit::new().tier(cc).eager());
    assert_eq!(vm.global::<i64>("sum"), Ok(499_500));
    match &statuses(&vm)[..] {
        [Status::Failed(failure)] => failure.to_string(),
        statuses => panic!("{statuses:?}"),
    }
}

/// A VM in an endless loop, which has just started `cc` in the background.
fn compiling(cc: Cc) -> Vm<'static, System> {
    // Each turn pays for the code that it skips, so even a debug build soon has the heat.
    let source =
        format!("let mut n = 0; loop {{ if n > 1 {{ {} }} n ^= 1; }}", "n *= n;".repeat(40));
    let mut vm = builder(&source, Jit::new().tier(cc)).load().unwrap();
    spin_until(&mut vm, |status| *status != Status::Waiting);
    assert_eq!(statuses(&vm), [Status::Compiling]);
    vm
}

fn spin_until(vm: &mut Vm<'_, System>, is_done: impl Fn(&Status) -> bool) {
    while !statuses(vm).iter().any(&is_done) {
        give_turn(vm);
    }
}

#[test]
fn each_way_to_fail_has_its_line() {
    let scratch = tempfile::tempdir().unwrap();
    let quick = Duration::from_millis(50);
    for (cc, start) in [
        (Cc::new().command(["no-such-compiler"]), "cannot run `no-such-compiler`: No such file"),
        (
            shell("echo 'fatal error: No space left' >&2; exit 1"),
            "`sh` failed: fatal error: No space",
        ),
        (shell("exit 3"), "`sh` failed: exit status: 3"),
        (shell("sleep 600").timeout(quick), "`sh`: it has not finished in 50ms"),
        (shell("echo > \"$TMPDIR/region.so\""), "cannot load the compiled code: "),
    ] {
        let line = failure(cc.folder(scratch.path()));
        assert!(line.starts_with(start) && !line.contains('\n'), "{line}");
    }
    assert!(failure(Cc::new().folder(scratch.path().join("missing"))).starts_with("cannot use "));
    assert_eq!(fs::read_dir(&scratch).unwrap().count(), 0);
}

#[test]
fn a_folder_that_others_can_change_is_refused() {
    let scratch = tempfile::tempdir().unwrap();
    fs::set_permissions(&scratch, Permissions::from_mode(0o777)).unwrap();
    assert!(failure(Cc::new().folder(scratch.path())).contains("another user could swap files"));
}

#[test]
fn dropping_the_vm_stops_the_compiler_and_removes_its_files() {
    let (scratch, notes) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let note = notes.path().join("pid");
    let script = format!("echo $$ > '{}'; exec sleep 600", note.display());
    let vm = compiling(shell(&script).folder(scratch.path()));
    let pid = loop {
        match fs::read_to_string(&note).unwrap_or_default().trim().parse() {
            Ok(pid) => break pid,
            Err(_) => std::thread::yield_now(),
        }
    };
    drop(vm);
    // SAFETY: signal 0 only asks whether the process exists.
    assert_eq!(unsafe { libc::kill(pid, 0) }, -1);
    assert_eq!(fs::read_dir(&scratch).unwrap().count(), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn dropping_the_vm_unloads_its_code() {
    let scratch = tempfile::tempdir().unwrap();
    let name = scratch.path().file_name().unwrap().to_str().unwrap();
    let is_mapped = || fs::read_to_string("/proc/self/maps").unwrap().contains(name);
    let vm = run(SUM, Jit::new().tier(Cc::new().folder(scratch.path())).eager());
    assert!(is_mapped());
    drop(vm);
    assert!(!is_mapped());
}

#[test]
fn a_forked_child_goes_on_interpreted_and_leaves_the_build_alone() {
    let mut vm = compiling(Cc::new());
    let has_ended = |status: &Status| !matches!(status, Status::Compiling | Status::Untried);
    // SAFETY: the child only runs the VM, which allocates through the C library, and then exits.
    let child = unsafe { libc::fork() };
    spin_until(&mut vm, has_ended);
    if child == 0 {
        let says_why = vm.jit_report()[0].to_string().contains("the process forked");
        drop(vm);
        // SAFETY: ends the child without running the parent's exit handlers.
        unsafe { libc::_exit(if says_why { 0 } else { 1 }) };
    }
    let mut status = -1;
    // SAFETY: `status` is there to be written.
    assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
    assert_all_adopted(&vm);
}

/// Floats, bytes, fields, recursion and strings, under names that must not reach the C.
const MIXED: &str = r#"
    struct Zebra { zebra: float }
    fn zebras(n: int) -> int { if n < 2 { n } else { zebras(n - 1) + zebras(n - 2) } }
    let data = bytes(64);
    let herd = Zebra { zebra: 0.1 };
    let mut text = "";
    for i in 0..60 {
        data.write_u32_be(i, zebras(i % 12));
        herd.zebra = (herd.zebra * 3.7 + data.read_u16_le(i + 1) as float).sqrt() / 3.0;
        text += f"zebra */ {herd.zebra} {(herd.zebra * 1.0e18) as int}";
    }
"#;

fn mixed(jit: Jit) -> (String, Vm<'static, System>) {
    let mut vm = run(MIXED, jit.eager());
    (vm.global("text").unwrap(), vm)
}

#[test]
fn the_c_holds_no_text_from_the_script() {
    let notes = tempfile::tempdir().unwrap();
    let copy = notes.path().join("copy.c");
    let script = format!("cp \"$TMPDIR/region.c\" '{}'; exec cc \"$@\"", copy.display());
    assert_all_adopted(&mixed(Jit::new().tier(shell(&script))).1);
    let source = fs::read_to_string(copy).unwrap().to_lowercase();
    assert!(source.contains("entry0") && !source.contains("zebra"));
}

#[test]
fn gcc_and_clang_agree_with_the_interpreter_whatever_cc_says() {
    let is_installed = |name: &&str| Command::new(name).arg("--version").output().is_ok();
    for name in ["cc", "gcc", "clang"].into_iter().filter(is_installed) {
        let (text, vm) = mixed(Jit::new().tier(Cc::new().command([name, "-ffast-math"])));
        assert_eq!(text, mixed(Jit::new()).0, "{name}");
        assert_all_adopted(&vm);
    }
}

const RECURSION: &str = "
    fn descend(n: int) -> int { if n == 0 { 0 } else { (descend(n - 1) * 3 + 1) % 1000003 } }
    fn repeat() -> int { let mut sum = 0; for i in 0..5 { sum += descend(20000 + i); } sum }
";

#[test]
fn deep_recursion_fits_a_small_thread() {
    let load_vm = |jit: Jit| {
        let mut vm = builder(RECURSION, jit).depth(30_000).load().unwrap();
        vm.run().unwrap();
        vm
    };
    let expected = load_vm(Jit::new()).call::<i64>("repeat", ()).unwrap();
    for engine in crate::JITS {
        // The code is compiled on this thread, whose stack is large, and then moves with the VM.
        let mut vm = load_vm(engine.jit().foreground());
        assert_eq!(vm.call("repeat", ()), Ok(expected));
        assert!(statuses(&vm).contains(&Status::Adopted));
        // This is below the 96 KiB that generated code may take on a large stack.
        let thread = std::thread::Builder::new().stack_size(48 << 10);
        let handle = thread.spawn(move || vm.call::<i64>("repeat", ()).unwrap());
        assert_eq!(handle.unwrap().join().unwrap(), expected, "{engine:?}");
    }
}

#[test]
fn the_stack_bound_holds_with_warnings_disabled() {
    // Adds 8 KiB to a function's frame, which exceeds the default `native_stack` of 4 KiB.
    let script = r#"echo 'void pad(int i) { volatile char a[8192]; a[i] = 0; }' >> "$TMPDIR/region.c"
        exec cc -w "$@""#;
    assert_eq!(failure(shell(script)), "its frame is too large");
    let script = r#"cc "$@" && rm "$TMPDIR"/*.su"#;
    assert!(failure(shell(script)).starts_with("cannot bound the stack"));
}

#[test]
fn promotion_from_native_code_keeps_index_masking() {
    let source = "let items = [1; 64]; let mut sum = 0;
        for round in 0..200_000 { for i in 0..64 { sum += items[i]; } items[round % 64] += 1; }";
    let expected = run(source, Engine::Off).global::<i64>("sum").unwrap();
    let directory = tempfile::tempdir().unwrap();
    let copy = directory.path().join("copy.c");
    let script = format!("cat \"$TMPDIR/region.c\" >> '{}'; exec cc \"$@\"", copy.display());
    let mut vm = run(source, Engine::Native.jit().tier(shell(&script)).foreground());
    assert_eq!(vm.global("sum"), Ok(expected));
    assert!(
        vm.jit_report().iter().any(|it| it.backend == Some("cc") && it.status == Status::Adopted)
    );
    let code = fs::read_to_string(copy).unwrap();
    // One index is in a strip-mined loop, and one is outside it.
    assert!(code.matches("MASK(v").count() >= 2, "{code}");
}
