//! Reads a stopped script's frames and objects through the agent.

use std::collections::HashMap;

use hakmem_core::vm::debugger::protocol::{MAX_PAYLOAD_SIZE, REGISTER_COUNT, Request, Stop};
use hakmem_core::vm::{Image, TrapKind};

use super::client::Result;
use super::link::Link;

/// A deeper stack shows only its innermost frames.
const MAX_FRAMES: usize = 1024;

/// A reference, which the agent knows by its path from the stack. It may be `none`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Object(usize);

impl Object {
    pub const STACK: Self = Self(0);
}

#[derive(Clone, Copy)]
struct Path {
    parent: Object,
    child: u32,
    /// The agent's register for the object. It differs from its parent's.
    register: usize,
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub position: u32,
    /// The indexes at which it starts in the scalar and in the reference stack.
    pub offsets: [u32; 2],
}

/// What has been read during one stop.
pub struct Memory {
    /// By [`Object`].
    paths: Vec<Path>,
    children: HashMap<(Object, u32), Object>,
    registers: [Option<Object>; REGISTER_COUNT],
    /// The agent's reply for each object and first scalar.
    replies: HashMap<(Object, u32), Vec<u8>>,
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            paths: vec![Path { parent: Object::STACK, child: 0, register: 0 }],
            children: HashMap::new(),
            registers: [None; REGISTER_COUNT],
            replies: HashMap::new(),
        }
    }
}

/// The little-endian number in `bytes`.
fn decode_number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

impl Memory {
    /// Reference `child` of `parent`. This reads nothing.
    pub fn get_child(&mut self, parent: Object, child: u32) -> Object {
        *self.children.entry((parent, child)).or_insert_with(|| {
            let register = self.paths[parent.0].register % (REGISTER_COUNT - 1) + 1;
            self.paths.push(Path { parent, child, register });
            Object(self.paths.len() - 1)
        })
    }

    /// The length of `object`, or `None` if it is `none`.
    pub fn read_length(&mut self, link: &mut Link, object: Object) -> Result<Option<u32>> {
        Ok(self.fetch(link, object, 0)?.first_chunk().copied().map(u32::from_le_bytes))
    }

    /// Scalar `index` of `object`, whose scalars have `size` bytes.
    pub fn read_scalar(
        &mut self,
        link: &mut Link,
        object: Object,
        index: u32,
        size: usize,
    ) -> Result<u64> {
        const LENGTH_SIZE: usize = size_of::<u32>();
        let skipped = index % ((MAX_PAYLOAD_SIZE - LENGTH_SIZE) / size) as u32;
        let reply = self.fetch(link, object, index - skipped)?;
        let start = LENGTH_SIZE + skipped as usize * size;
        let bytes = reply.get(start..start + size);
        bytes.map(decode_number).ok_or_else(|| format!("the object has no element {index}"))
    }

    fn fetch(&mut self, link: &mut Link, object: Object, start: u32) -> Result<&[u8]> {
        if !self.replies.contains_key(&(object, start)) {
            // Each of these is loaded from the one after it, and the last from a register.
            let chain = std::iter::successors(Some(object), |&it| {
                let parent = self.paths[it.0].parent;
                let is_loaded = self.registers[self.paths[parent.0].register] == Some(parent);
                (parent != Object::STACK && !is_loaded).then_some(parent)
            });
            for loaded in Vec::from_iter(chain).into_iter().rev() {
                let Path { parent, child, register } = self.paths[loaded.0];
                let (source, target) = (self.paths[parent.0].register as u8, register as u8);
                self.registers[register] = None;
                let reply = link.read(Request::ReadObject { source, target, child, start })?;
                self.registers[register] = Some(loaded);
                self.replies.insert((loaded, start), reply);
            }
        }
        Ok(&self.replies[&(object, start)])
    }
}

/// The frames at `stop`, innermost first.
pub fn read_frames(link: &mut Link, stop: Stop, image: Image) -> Result<Vec<Frame>> {
    let mut frames = vec![Frame { position: stop.position, offsets: stop.frame_offsets }];
    while frames.len() < MAX_FRAMES {
        let reply = link.read(Request::ReadFrames { start: frames.len() as u32 })?;
        for position in reply.as_chunks().0.iter().copied().map(u32::from_le_bytes) {
            let call = image.instruction(position).ok_or("a frame is outside the image")?;
            let [scalars, refs] = frames[frames.len() - 1].offsets;
            let offsets =
                [scalars.wrapping_sub(u32::from(call.a) + 1), refs.wrapping_sub(call.b.into())];
            frames.push(Frame { position, offsets });
        }
        if reply.len() < MAX_PAYLOAD_SIZE {
            break;
        }
    }
    frames.truncate(MAX_FRAMES);
    Ok(frames)
}

/// The trap that has stopped the script: its `kind`, and its message in parentheses.
pub fn describe_trap(link: &mut Link, kind: TrapKind) -> Result<String> {
    /// As much as a script can put in a message.
    const MAX_MESSAGE_SIZE: usize = 4096;
    let mut bytes = Vec::new();
    for start in (0..MAX_MESSAGE_SIZE).step_by(MAX_PAYLOAD_SIZE) {
        if bytes.len() == start {
            bytes.extend(link.read(Request::ReadMessage { start: start as u32 })?);
        }
    }
    let message = String::from_utf8_lossy(&bytes);
    Ok(if message.is_empty() { kind.to_string() } else { format!("{kind} ({message})") })
}
