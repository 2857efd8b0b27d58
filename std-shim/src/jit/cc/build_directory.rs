//! A private directory and a process group for the C compiler, which go however this process ends.
//!
//! Dropping a build directory removes both, and so does `exit`. A signal or an abort runs none of our
//! code, so each also has a cleanup process: a shell that leads the group, and waits on a pipe that
//! closes only when this process is gone.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, Stdio};
use std::sync::{Mutex, Once, PoisonError};

/// The directory goes first, since the last command kills the cleanup process too. A compiler that makes a
/// file just then can foil one `rm`.
const CLEANUP_SCRIPT: &str = r#"trap '' HUP INT TERM
read -r line
for try in 1 2 3; do command -p rm -rf -- "$1" && break; done
kill -s KILL 0"#;

/// The resources of one build.
#[derive(Clone, PartialEq)]
struct Resources {
    /// The process that made them. A forked child must leave them alone.
    owner: u32,
    path: PathBuf,
    group: libc::pid_t,
}

/// What `exit` would abandon, as it drops nothing.
static IN_USE: Mutex<Vec<Resources>> = Mutex::new(Vec::new());

extern "C" fn release_at_exit() {
    // After a fork, the lock may be held by a thread that no longer exists.
    if let Ok(mut all) = IN_USE.try_lock() {
        all.drain(..)
            .filter(Resources::is_owned_by_this_process)
            .for_each(|resources| resources.release());
    }
}

impl Resources {
    fn is_owned_by_this_process(&self) -> bool {
        self.owner == process::id()
    }

    fn release(&self) {
        // SAFETY: neither call is given memory. The cleanup process is our child and has not been waited
        // for, so the number cannot be another group's.
        unsafe {
            libc::killpg(self.group, libc::SIGKILL);
            while libc::waitpid(-self.group, std::ptr::null_mut(), 0) > 0 {}
        }
        // Nothing can be done about a directory that will not go.
        let _ = fs::remove_dir_all(&self.path);
    }
}

/// Starts `command` in process `group`, or in one of its own if that is 0.
pub(super) fn spawn_in(group: libc::pid_t, command: &mut Command) -> io::Result<Child> {
    let child = command.process_group(group).spawn()?;
    // Under an emulator, `spawn` may return before the child has moved. If it has, this fails.
    // SAFETY: the call is given no memory.
    unsafe { libc::setpgid(child.id() as libc::pid_t, group) };
    #[cfg(target_os = "linux")]
    keep_off_this_core(&child);
    Ok(child)
}

/// Linux starts a child on the core of its parent, which is asleep just then, and is slow to move
/// it once the script runs again.
#[cfg(target_os = "linux")]
fn keep_off_this_core(child: &Child) {
    let size = size_of::<libc::cpu_set_t>();
    // SAFETY: a set is plain bits, and each call is given its size. If there is no other core the
    // last call is refused, which does no harm.
    unsafe {
        let mut cores = std::mem::zeroed();
        if let Ok(this) = usize::try_from(libc::sched_getcpu())
            && this < 8 * size
            && libc::sched_getaffinity(0, size, &mut cores) == 0
        {
            libc::CPU_CLR(this, &mut cores);
            libc::sched_setaffinity(child.id() as libc::pid_t, size, &cores);
        }
    }
}

pub(super) struct BuildDirectory {
    resources: Resources,
    /// Holds the pipe open.
    _cleanup_process: Child,
}

impl BuildDirectory {
    /// Makes a directory in `parent` that only this user can enter, rename or replace.
    pub(super) fn new(parent: &Path) -> io::Result<Self> {
        static AT_EXIT: Once = Once::new();
        // SAFETY: the function takes no arguments and may run at any time.
        AT_EXIT.call_once(|| _ = unsafe { libc::atexit(release_at_exit) });

        let parent = parent.canonicalize()?;
        let mut names = tempfile::Builder::new();
        names.prefix("crowny-").rand_bytes(12).disable_cleanup(true);
        let directory = names.make_in(&parent, Self::at)?.into_file();
        check_ancestors(directory.path(), &parent)?;
        Ok(directory)
    }

    /// The cleanup process starts first, so that the directory is never without one.
    fn at(path: &Path) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", CLEANUP_SCRIPT, "crowny-cleanup"])
            .arg(path)
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut cleanup_process = spawn_in(0, &mut shell)
            .map_err(|error| io::Error::other(format!("cannot run /bin/sh: {error}")))?;
        if let Err(error) = DirBuilder::new().mode(0o700).create(path) {
            // Whatever has that name is not ours to remove, so the pipe may not close before this.
            let _ = cleanup_process.kill().and_then(|()| cleanup_process.wait());
            return Err(error);
        }
        let group = cleanup_process.id() as libc::pid_t;
        let resources = Resources { owner: process::id(), path: path.into(), group };
        IN_USE.lock().unwrap_or_else(PoisonError::into_inner).push(resources.clone());
        Ok(Self { resources, _cleanup_process: cleanup_process })
    }

    pub(super) fn path(&self) -> &Path {
        &self.resources.path
    }

    pub(super) fn group(&self) -> libc::pid_t {
        self.resources.group
    }

    /// False in a child that was forked since the build directory was made.
    pub(super) fn is_owned_by_this_process(&self) -> bool {
        self.resources.is_owned_by_this_process()
    }
}

impl Drop for BuildDirectory {
    fn drop(&mut self) {
        if self.is_owned_by_this_process() {
            let mut all = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
            // `exit` may have cleared it already, on another thread.
            let listed = all.extract_if(.., |it| *it == self.resources).next();
            drop(all);
            listed.iter().for_each(Resources::release);
        }
    }
}

/// Refuses our `path` if another user could swap it, or any directory from `parent` up.
fn check_ancestors(path: &Path, parent: &Path) -> io::Result<()> {
    const SHARED: u32 = 0o022;
    const STICKY: u32 = 0o1000;
    let ours = path.metadata()?;
    for ancestor in parent.ancestors() {
        let it = ancestor.metadata()?;
        // Where each user has a group of their own, the group is no one else.
        let others = if it.gid() == ours.gid() && it.uid() == ours.uid() { 0o002 } else { SHARED };
        let is_open = it.mode() & others != 0 && it.mode() & STICKY == 0;
        if is_open || ![0, ours.uid()].contains(&it.uid()) {
            let why = format!("another user could swap files in {}", ancestor.display());
            return Err(io::Error::other(why));
        }
    }
    Ok(())
}
