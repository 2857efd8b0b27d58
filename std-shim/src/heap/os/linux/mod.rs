//! The Linux implementation. No call here changes `errno`.

mod environment;
mod errno;
mod fork;
mod hooks;
mod lock;
mod memory;
mod stderr;
mod threads;

pub use environment::{has_environment, with_variable};
pub use hooks::Hooks;
pub use lock::SleepingLock;
pub use memory::Memory;
pub use stderr::write_stderr;
pub use threads::{ThreadId, fence_all_threads};
