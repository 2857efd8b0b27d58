//! The messages between an [`Agent`](super::Agent) and `crowny dap`. They may change in any release.
//!
//! ```text
//! request  | command | sequence | source | target | u32 | u32 | CRC-32 |
//! reply    | kind    | sequence | payload size    | payload   | CRC-32 |
//! ```
//!
//! Numbers are little-endian. A request is any [`REQUEST_SIZE`] consecutive bytes that end with
//! their checksum, so the agent needs no state to resynchronise. Every request is idempotent, and the
//! adapter repeats it until a reply has its sequence number.

use crate::bytecode::checksum;
use crate::vm::TrapKind;

/// The first word of a [`Status`].
pub const VERSION: u32 = 1;
/// The bytes in a request.
pub const REQUEST_SIZE: usize = 16;
/// The most bytes in the payload of a reply.
pub const MAX_PAYLOAD_SIZE: usize = 128;
/// How many objects the agent refers to while it is stopped. Register 0 is always the stack.
pub const REGISTER_COUNT: usize = 8;
/// The length that [`Request::ReadObject`] gives for a lent array whose borrow has ended.
pub const DETACHED: u32 = u32::MAX;

const REPLY_HEADER_SIZE: usize = 3;
const CHECKSUM_SIZE: usize = size_of::<u32>();

/// The `Read` requests are answered with [`ReplyKind::Data`] if the script is stopped. Every other
/// answer is a [`Status`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Request {
    GetStatus,
    /// Removes every breakpoint, and starts the reports of stops, traps and output.
    Attach,
    /// Removes every breakpoint, ends those reports, and resumes the script.
    Detach,
    /// Stops at the next stop point.
    Pause,
    /// Ends the stop `stop_number`, until a stop point at a call depth below `depth_limit`.
    Resume {
        stop_number: u32,
        depth_limit: u32,
    },
    InsertBreakpoint {
        position: u32,
    },
    RemoveBreakpoint {
        position: u32,
    },
    /// The position of each frame from frame `start` on, innermost first.
    ReadFrames {
        start: u32,
    },
    /// The trap's message, from byte `start` on.
    ReadMessage {
        start: u32,
    },
    /// Stores reference `child` of register `source` in register `target`, unless that is 0. Gives
    /// the length of `target` as a `u32` and its scalars from `start` on, or nothing for `none`.
    ReadObject {
        source: u8,
        target: u8,
        child: u32,
        start: u32,
    },
}

impl Request {
    /// The bytes of this request with the number `sequence`.
    pub fn encode(self, sequence: u8) -> [u8; REQUEST_SIZE] {
        let (command, [source, target], first, second) = match self {
            Self::GetStatus => (1, [0; 2], 0, 0),
            Self::Attach => (2, [0; 2], 0, 0),
            Self::Detach => (3, [0; 2], 0, 0),
            Self::Pause => (4, [0; 2], 0, 0),
            Self::Resume { stop_number, depth_limit } => (5, [0; 2], stop_number, depth_limit),
            Self::InsertBreakpoint { position } => (6, [0; 2], position, 0),
            Self::RemoveBreakpoint { position } => (7, [0; 2], position, 0),
            Self::ReadFrames { start } => (8, [0; 2], 0, start),
            Self::ReadMessage { start } => (9, [0; 2], 0, start),
            Self::ReadObject { source, target, child, start } => {
                (10, [source, target], child, start)
            }
        };
        let body = [[command, sequence, source, target], first.to_le_bytes(), second.to_le_bytes()];
        let mut bytes = [0; REQUEST_SIZE];
        let (head, tail) = bytes.split_at_mut(REQUEST_SIZE - CHECKSUM_SIZE);
        head.copy_from_slice(body.as_flattened());
        tail.copy_from_slice(&checksum(head).to_le_bytes());
        bytes
    }

    /// The request in `bytes` and its sequence number, if it is valid.
    #[inline]
    pub(super) fn decode(bytes: &[u8; REQUEST_SIZE]) -> Option<(Self, u8)> {
        let &[[command, sequence, source, target], first, second] =
            strip_checksum(bytes)?.as_chunks().0
        else {
            return None;
        };
        let (first, start) = (u32::from_le_bytes(first), u32::from_le_bytes(second));
        let request = match command {
            1 => Self::GetStatus,
            2 => Self::Attach,
            3 => Self::Detach,
            4 => Self::Pause,
            5 => Self::Resume { stop_number: first, depth_limit: start },
            6 => Self::InsertBreakpoint { position: first },
            7 => Self::RemoveBreakpoint { position: first },
            8 => Self::ReadFrames { start },
            9 => Self::ReadMessage { start },
            10 => Self::ReadObject { source, target, child: first, start },
            _ => return None,
        };
        Some((request, sequence))
    }
}

/// The bytes of `frame` before its checksum, if that is right.
#[inline]
fn strip_checksum(frame: &[u8]) -> Option<&[u8]> {
    let (body, expected) = frame.split_last_chunk()?;
    (checksum(body) == u32::from_le_bytes(*expected)).then_some(body)
}

/// The first byte of a reply. None occurs in UTF-8, so a log on the same stream starts no reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ReplyKind {
    /// A [`Status`]. Each stop sends one with sequence number 0.
    Status = 0xF8,
    /// What a `Read` request asked for, as far as it fits.
    Data,
    /// A part of the script's output.
    Output,
}

/// A reply that has been received.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the module's diagram has the fields")]
pub struct Reply<'b> {
    pub kind: ReplyKind,
    pub sequence: u8,
    pub payload: &'b [u8],
}

impl<'b> Reply<'b> {
    /// Advances `bytes` past any noise and the next reply. An incomplete reply stays.
    pub fn decode(bytes: &mut &'b [u8]) -> Option<Self> {
        loop {
            let (&[first, sequence, size], _) = bytes.split_first_chunk()?;
            let kinds = [ReplyKind::Status, ReplyKind::Data, ReplyKind::Output];
            if let Some(kind) = kinds.into_iter().find(|&kind| kind as u8 == first)
                && usize::from(size) <= MAX_PAYLOAD_SIZE
            {
                let frame_size = REPLY_HEADER_SIZE + usize::from(size) + CHECKSUM_SIZE;
                let (frame, rest) = bytes.split_at_checked(frame_size)?;
                if let Some(body) = strip_checksum(frame) {
                    *bytes = rest;
                    return Some(Self { kind, sequence, payload: &body[REPLY_HEADER_SIZE..] });
                }
            }
            *bytes = &bytes[1..];
        }
    }
}

/// A reply that is being built.
pub(super) struct ReplyWriter {
    bytes: heapless::Vec<u8, { REPLY_HEADER_SIZE + MAX_PAYLOAD_SIZE + CHECKSUM_SIZE }, u8>,
}

impl ReplyWriter {
    pub(super) fn new(kind: ReplyKind, sequence: u8) -> Self {
        let mut writer = Self { bytes: heapless::Vec::new() };
        writer.append(&[kind as u8, sequence, 0]);
        writer
    }

    /// How many more bytes of payload fit.
    pub(super) fn get_free_size(&self) -> usize {
        (REPLY_HEADER_SIZE + MAX_PAYLOAD_SIZE).saturating_sub(self.bytes.len())
    }

    /// Appends `bytes` to the payload if all of them fit, and returns whether they did.
    #[inline(never)]
    pub(super) fn append(&mut self, bytes: &[u8]) -> bool {
        bytes.len() <= self.get_free_size() && self.bytes.extend_from_slice(bytes).is_ok()
    }

    /// As [`append`](Self::append), for a number whose `bytes` are in native order.
    pub(super) fn append_number(&mut self, bytes: &[u8]) -> bool {
        if cfg!(target_endian = "little") {
            return self.append(bytes);
        }
        bytes.len() <= self.get_free_size() && bytes.iter().rev().all(|&it| self.append(&[it]))
    }

    #[inline(never)]
    pub(super) fn append_word(&mut self, word: u32) -> bool {
        self.append(&word.to_le_bytes())
    }

    /// Completes the reply, and returns its bytes.
    #[inline(never)]
    pub(super) fn finish(&mut self) -> &[u8] {
        if let [_, _, size, payload @ ..] = &mut *self.bytes {
            *size = payload.len() as u8;
        }
        // The capacity includes the checksum.
        let _ = self.bytes.extend_from_slice(&checksum(&self.bytes).to_le_bytes());
        &self.bytes
    }
}

/// The state of an agent and of its VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    /// The checksum in the image's header.
    pub image_checksum: u32,
    /// `false` after a reset of the device.
    pub is_attached: bool,
    /// How many breakpoints the agent can hold.
    pub breakpoint_capacity: u32,
    /// `None` unless the script is stopped.
    pub stop: Option<Stop>,
}

/// Where a script is stopped. Each pair is for the scalar and the reference stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stop {
    /// Counts the agent's stops.
    pub number: u32,
    /// Present if the instruction at `position` has trapped.
    pub trap: Option<TrapKind>,
    /// The position of the innermost frame.
    pub position: u32,
    /// The number of calls in progress.
    pub depth: u32,
    /// The indexes at which the innermost frame starts.
    pub frame_offsets: [u32; 2],
    /// The slots of the globals whose `let` has run.
    pub defined_globals: [u32; 2],
}

impl Status {
    #[inline]
    pub(super) fn encode(&self, writer: &mut ReplyWriter) {
        let mut append = |words: &[u32]| words.iter().for_each(|&it| _ = writer.append_word(it));
        append(&[VERSION, self.image_checksum, self.is_attached.into(), self.breakpoint_capacity]);
        if let Some(stop) = &self.stop {
            let ([scalars, refs], [scalar_globals, ref_globals]) =
                (stop.frame_offsets, stop.defined_globals);
            let Stop { number, trap, position, depth, .. } = *stop;
            let trap = trap.map_or(0, encode_trap_kind);
            append(&[number, trap, position, depth, scalars, refs, scalar_globals, ref_globals]);
        }
    }

    /// The status in `payload`, unless that has another [`VERSION`].
    pub fn decode(payload: &[u8]) -> Option<Self> {
        let mut words = payload.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let mut next = || words.next();
        next().filter(|&version| version == VERSION)?;
        let (image_checksum, is_attached, breakpoint_capacity) = (next()?, next()? != 0, next()?);
        let mut decode_stop = || {
            Some(Stop {
                number: next()?,
                trap: decode_trap_kind(next()?),
                position: next()?,
                depth: next()?,
                frame_offsets: [next()?, next()?],
                defined_globals: [next()?, next()?],
            })
        };
        Some(Self { image_checksum, is_attached, breakpoint_capacity, stop: decode_stop() })
    }
}

fn encode_trap_kind(kind: TrapKind) -> u32 {
    kind as u32 + 1
}

/// The kind is sent as a number because the texts of all kinds take a kilobyte of flash.
fn decode_trap_kind(code: u32) -> Option<TrapKind> {
    macro_rules! list_exhaustively {
        ($($kind:ident)*) => {{
            let ($(TrapKind::$kind)|*) = TrapKind::Host;
            [$(TrapKind::$kind),*]
        }};
    }
    let kinds = list_exhaustively! {
        Overflow DivisionByZero ShiftCount Index Range ReadOnly MissingKey Assertion None
        Empty Parse Utf8 UndefinedGlobal CallDepth OutOfMemory StaleBuffer LentBuffer Aliased
        Host WrongKind IndirectCall MemoryAccess Unreachable ForeignHandle OutOfFuel Panic MapModified
    };
    kinds.into_iter().find(|&kind| encode_trap_kind(kind) == code)
}
