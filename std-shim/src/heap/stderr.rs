//! Messages from inside the allocator, which take no memory and no lock.

use std::fmt;
use std::io::Write;

use super::os;

/// Writes `hakmem: `, the message and a newline to stderr in one piece. A long message is cut.
pub fn write_line(message: fmt::Arguments) {
    let mut buffer = [b'\n'; 768];
    let capacity = buffer.len() - 1;
    let mut room = &mut buffer[..capacity];
    let _ = write!(room, "hakmem: {message}");
    let end = capacity - room.len();
    os::write_stderr(&buffer[..=end]);
}
