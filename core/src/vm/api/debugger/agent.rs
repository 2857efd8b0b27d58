//! The agent: breakpoints, and the answers to requests.

use super::protocol::{
    DETACHED, MAX_PAYLOAD_SIZE, REGISTER_COUNT, REQUEST_SIZE, ReplyKind, ReplyWriter, Request,
    Status, Stop,
};
use crate::vm::Trap;
use crate::vm::machine::{Debugger, Event, Machine, View};

/// The most bytes that one stop point reads, so that a flood of them cannot starve the script.
const MAX_BYTES_PER_POLL: usize = 2 * REQUEST_SIZE;

/// A byte stream to `crowny dap`, such as a UART. It may lose or damage bytes.
pub trait Transport: Send {
    /// The next byte, if one has arrived. Every statement calls this, so it must not block.
    fn read_byte(&mut self) -> Option<u8>;

    /// Sends all of `bytes`.
    fn write(&mut self, bytes: &[u8]);

    /// Called repeatedly while the script is stopped and no byte has arrived. It may sleep until one
    /// does, or feed a watchdog.
    fn wait(&mut self) {}
}

impl<T: Transport + ?Sized> Transport for &mut T {
    fn read_byte(&mut self) -> Option<u8> {
        T::read_byte(self)
    }

    fn write(&mut self, bytes: &[u8]) {
        T::write(self, bytes);
    }

    fn wait(&mut self) {
        T::wait(self);
    }
}

/// The debugger's part on a device. It holds up to `BREAKPOINTS` breakpoints, and never allocates.
pub struct Agent<T, const BREAKPOINTS: usize = 16> {
    /// The script stops at each stop point whose call depth is below this.
    depth_limit: u32,
    stop_count: u32,
    is_attached: bool,
    /// The latest bytes that have arrived.
    window: [u8; REQUEST_SIZE],
    breakpoints: heapless::Vec<u32, BREAKPOINTS>,
    transport: T,
}

/// What the agent can read during one stop.
struct Inspector<'m> {
    machine: &'m Machine<'m>,
    /// That of the trap.
    message: &'m [u8],
    stop: Stop,
    registers: [Option<View<'m>>; REGISTER_COUNT],
}

impl<T: Transport> Agent<T> {
    /// An agent that lets the script run until a debugger stops it.
    pub const fn new(transport: T) -> Self {
        Self::with_breakpoint_capacity(transport)
    }
}

impl<T: Transport, const BREAKPOINTS: usize> Agent<T, BREAKPOINTS> {
    /// As [`new`](Agent::new), for another number of breakpoints than 16.
    pub const fn with_breakpoint_capacity(transport: T) -> Self {
        Self {
            depth_limit: 0,
            stop_count: 0,
            is_attached: false,
            window: [0; REQUEST_SIZE],
            breakpoints: heapless::Vec::new(),
            transport,
        }
    }

    /// Stops the script at its next statement, until a debugger has attached and resumed it.
    pub const fn wait_for_debugger(&mut self) {
        self.depth_limit = u32::MAX;
    }

    /// Answers the requests that have arrived. One that resumes the script empties `inspector`.
    /// Returns whether more bytes may be waiting.
    #[inline(never)]
    fn serve_requests(
        &mut self,
        machine: &Machine<'_>,
        inspector: &mut Option<Inspector<'_>>,
    ) -> bool {
        for _ in 0..MAX_BYTES_PER_POLL {
            let Some(byte) = self.transport.read_byte() else { return false };
            self.window.copy_within(1.., 0);
            self.window[REQUEST_SIZE - 1] = byte;
            let Some((request, sequence)) = Request::decode(&self.window) else { continue };
            let mut reply = ReplyWriter::new(ReplyKind::Data, sequence);
            if inspector.as_mut().is_some_and(|it| it.answer_read(request, &mut reply)) {
                self.transport.write(reply.finish());
            } else {
                self.apply_request(request, inspector);
                self.send_status(machine, inspector, sequence);
            }
        }
        true
    }

    fn apply_request(&mut self, request: Request, inspector: &mut Option<Inspector<'_>>) {
        match request {
            Request::Attach => {
                self.is_attached = true;
                self.breakpoints.clear();
            }
            Request::Detach => {
                (self.is_attached, self.depth_limit, *inspector) = (false, 0, None);
                self.breakpoints.clear();
            }
            Request::Pause => self.wait_for_debugger(),
            Request::Resume { stop_number, depth_limit }
                if inspector.is_some() && stop_number == self.stop_count =>
            {
                (self.depth_limit, *inspector) = (depth_limit, None);
            }
            // The adapter knows the capacity.
            Request::InsertBreakpoint { position } if self.find_breakpoint(position).is_none() => {
                let _ = self.breakpoints.push(position);
            }
            Request::RemoveBreakpoint { position } => {
                if let Some(index) = self.find_breakpoint(position)
                    && let Some(last) = self.breakpoints.pop()
                    && let Some(removed) = self.breakpoints.get_mut(index)
                {
                    *removed = last;
                }
            }
            _ => {}
        }
    }

    #[cfg_attr(compact, inline(never))]
    fn find_breakpoint(&self, position: u32) -> Option<usize> {
        self.breakpoints.iter().position(|&breakpoint| breakpoint == position)
    }

    #[inline(never)]
    fn send_status(
        &mut self,
        machine: &Machine<'_>,
        inspector: &Option<Inspector<'_>>,
        sequence: u8,
    ) {
        let status = Status {
            image_checksum: machine.module.image().checksum(),
            is_attached: self.is_attached,
            breakpoint_capacity: BREAKPOINTS as u32,
            stop: inspector.as_ref().map(|it| it.stop),
        };
        let mut reply = ReplyWriter::new(ReplyKind::Status, sequence);
        status.encode(&mut reply);
        self.transport.write(reply.finish());
    }

    #[inline(never)]
    fn send_line(&mut self, line: &[u8]) {
        for part in line.chunks(MAX_PAYLOAD_SIZE).chain([&b"\n"[..]]) {
            let mut reply = ReplyWriter::new(ReplyKind::Output, 0);
            reply.append(part);
            self.transport.write(reply.finish());
        }
    }

    /// Serves requests until one resumes the script. A call must be in progress.
    #[inline(never)]
    fn stop(&mut self, machine: &mut Machine<'_>, trap: Option<&Trap>) {
        // The barrier would hide the callers.
        machine.remove_return_barrier();
        self.stop_count = self.stop_count.wrapping_add(1);
        let (offsets, globals) = (machine.stack.frame_offsets(), machine.stack.defined_globals());
        let stop = Stop {
            number: self.stop_count,
            trap: trap.map(Trap::kind),
            position: get_position(machine),
            depth: get_depth(machine),
            frame_offsets: [offsets.scalars as u32, offsets.refs as u32],
            defined_globals: [globals.scalars, globals.refs],
        };
        let mut registers = [None; REGISTER_COUNT];
        registers[0] = Some(View::Stack(machine));
        let message = trap.map_or_default(Trap::get_message_bytes);
        let mut inspector = Some(Inspector { machine, message, stop, registers });
        if self.is_attached {
            self.send_status(machine, &inspector, 0);
        }
        while inspector.is_some() {
            if !self.serve_requests(machine, &mut inspector) && inspector.is_some() {
                self.transport.wait();
            }
        }
    }
}

fn get_position(machine: &Machine<'_>) -> u32 {
    machine.module.index_of(machine.stack.cursor().instruction())
}

fn get_depth(machine: &Machine<'_>) -> u32 {
    machine.stack.max_depth().wrapping_sub(machine.stack.remaining_depth())
}

impl<T: Transport, const BREAKPOINTS: usize> Debugger for Agent<T, BREAKPOINTS> {
    fn handle_event(&mut self, machine: &mut Machine<'_>, event: Event<'_>) {
        self.serve_requests(machine, &mut None);
        match event {
            Event::StopPoint
                if get_depth(machine) < self.depth_limit
                    || self.find_breakpoint(get_position(machine)).is_some() =>
            {
                self.stop(machine, None);
            }
            Event::Trap(trap) if self.is_attached && !machine.stack.is_idle() => {
                self.stop(machine, Some(trap));
            }
            Event::Output(line) if self.is_attached => self.send_line(line),
            _ => {}
        }
    }
}

impl Inspector<'_> {
    /// Appends what `request` asks for to `reply`, and returns whether it is a `Read` request.
    fn answer_read(&mut self, request: Request, reply: &mut ReplyWriter) -> bool {
        match request {
            Request::ReadFrames { start } => {
                for (index, position) in (0_u32..).zip(self.machine.walk_frames()) {
                    if index >= start && !reply.append_word(position) {
                        break;
                    }
                }
            }
            Request::ReadMessage { start } => {
                let rest = self.message.get(start as usize..).unwrap_or_default();
                reply.append(rest.get(..MAX_PAYLOAD_SIZE).unwrap_or(rest));
            }
            Request::ReadObject { source, target, child, start } => {
                let source = usize::from(source) % REGISTER_COUNT;
                let target = usize::from(target) % REGISTER_COUNT;
                if target != 0 {
                    self.registers[target] =
                        self.registers[source].and_then(|view| view.get_child(child as usize));
                }
                let Some(view) = self.registers[target] else { return true };
                reply.append_word(if view.is_detached() { DETACHED } else { view.len() as u32 });
                let mut index = start as usize;
                while view.get_scalar(index).is_some_and(|bytes| reply.append_number(bytes)) {
                    index += 1;
                }
            }
            _ => return false,
        }
        true
    }
}
