//! The `Content-Length` frames of the language server's and the debug adapter's protocols.

use std::io::{self, BufRead, ErrorKind, Read};

const MAX_HEADER_SIZE: u64 = 1 << 10;

/// Enough for the largest script, even if JSON writes each byte as a six-byte escape.
const MAX_CONTENT_SIZE: usize = 8 * crowny_compiler::MAX_SOURCE_SIZE;

/// The content of the next frame, or `None` at the end of `input`. After an error, the start of the
/// following frame is unknown.
pub fn read_frame(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let (mut size, mut header) = (None, input.take(MAX_HEADER_SIZE));
    loop {
        let Some(line) = header.by_ref().lines().next().transpose()? else { return Ok(None) };
        match line.split_once(':') {
            _ if header.limit() == 0 => {
                return Err(io::Error::other(format!("a header is over {MAX_HEADER_SIZE} bytes")));
            }
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                size = value.trim().parse::<usize>().ok().filter(|&size| size <= MAX_CONTENT_SIZE)
            }
            Some(_) => {}
            None => break,
        }
    }
    let size = size.ok_or_else(|| {
        io::Error::other(format!("expected a Content-Length of at most {MAX_CONTENT_SIZE}"))
    })?;
    let mut content = Vec::new();
    match input.take(size as u64).read_to_end(&mut content)? == size {
        true => Ok(Some(content)),
        false => Err(ErrorKind::UnexpectedEof.into()),
    }
}
