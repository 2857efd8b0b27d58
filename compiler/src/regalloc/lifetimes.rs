//! From where to where in the code each register needs its slot.

use crate::ir::table::{Reset, Table};
use crate::ir::{Code, Node, Reg, Role, WindowId};

/// A node's position counted from 1, so that [`ENTRY`] comes before them all.
pub type Time = u32;

/// When the parameters arrive.
pub const ENTRY: Time = 0;

/// The nodes of `code`, each with its time.
pub fn enumerate_nodes(code: &Code) -> impl Iterator<Item = (Time, &Node)> {
    (ENTRY + 1..).zip(&code.nodes)
}

/// The position of the node at `time`.
pub fn position(time: Time) -> usize {
    time as usize - 1
}

/// The first and the last time that a register is needed.
#[derive(Clone, Copy)]
pub struct Lifetime {
    pub start: Time,
    pub end: Time,
}

impl Lifetime {
    /// That of a global, and of a register that no instruction uses.
    const NONE: Self = Self { start: Time::MAX, end: ENTRY };

    pub fn is_some(self) -> bool {
        self.end != ENTRY
    }
}

/// For each time, a list of registers. [`Reg::HEAP`], which has no lifetime, ends it.
#[derive(Default)]
pub struct EventList {
    first: Vec<u32>,
    next: Table<Reg, u32>,
}

impl EventList {
    fn reset(&mut self, code: &Code) {
        self.first.reset(1 + code.nodes.len(), Reg::HEAP.0);
        self.next.reset(code.registers.len(), Reg::HEAP.0);
    }

    fn add(&mut self, time: Time, reg: Reg) {
        self.next[reg] = std::mem::replace(&mut self.first[time as usize], reg.0);
    }

    #[inline]
    pub fn at(&self, time: Time) -> impl Iterator<Item = Reg> {
        let mut next = self.first[time as usize];
        std::iter::from_fn(move || {
            Some(Reg(next)).filter(|&reg| reg != Reg::HEAP).inspect(|&reg| next = self.next[reg])
        })
    }
}

#[derive(Default)]
pub struct Lifetimes {
    pub of: Table<Reg, Lifetime>,
    /// The instruction that reads each window, unless it was unreachable.
    pub window_ends: Table<WindowId, Option<Time>>,
    pub starts: EventList,
    pub ends: EventList,
    /// The loops, or the windows, around the node that a scan has come to.
    open: Vec<Lifetime>,
}

impl Lifetimes {
    pub fn compute(&mut self, code: &Code) {
        self.of.reset(code.registers.len(), Lifetime::NONE);
        self.window_ends.reset(code.windows.len(), None);
        self.compute_intervals(code);
        if !code.windows.is_empty() {
            self.start_before_windows(code);
        }
        self.starts.reset(code);
        self.ends.reset(code);
        for (reg, life) in self.of.iter().filter(|(_, life)| life.is_some()) {
            self.starts.add(life.start, reg);
            self.ends.add(life.end, reg);
        }
    }

    /// A register lives from its first use to its last, and through any loop that it enters.
    fn compute_intervals(&mut self, code: &Code) {
        for (now, node) in enumerate_nodes(code) {
            match node {
                Node::EnterLoop => {
                    let end = now + code.loop_at(position(now)).len() as Time;
                    self.open.push(Lifetime { start: now, end });
                }
                Node::LeaveLoop => _ = self.open.pop(),
                Node::Instr(instr) => {
                    if let Some(window) = instr.window() {
                        self.window_ends[window] = Some(now);
                    }
                    code.for_each_read(instr, |reg| self.extend_interval(code, reg, now));
                    instr.results().for_each(|result| self.extend_interval(code, result, now));
                }
                _ => {}
            }
        }
    }

    #[inline]
    fn extend_interval(&mut self, code: &Code, reg: Reg, now: Time) {
        let life = &mut self.of[reg];
        if life.end >= now {
            return;
        }
        life.start = match code[reg].role {
            Role::Global { .. } => return,
            Role::Parameter(_) => ENTRY,
            _ => life.start.min(now),
        };
        let entered = self.open.iter().rev().take_while(|open| open.start >= life.start);
        life.end = entered.last().map_or(now, |outermost| outermost.end);
    }

    /// What outlives a call must lie below its window, so it gets its slot before the window does.
    fn start_before_windows(&mut self, code: &Code) {
        for (now, node) in enumerate_nodes(code) {
            self.open.pop_if(|window| window.end == now);
            match node {
                &Node::OpenWindow(window) => {
                    self.open
                        .extend(self.window_ends[window].map(|end| Lifetime { start: now, end }));
                }
                Node::Instr(instr) if !self.open.is_empty() => {
                    let mut mention = |reg| {
                        let life = &mut self.of[reg];
                        let outlived = self.open.partition_point(|window| window.end >= life.end);
                        if let Some(window) = self.open.get(outlived) {
                            life.start = life.start.min(window.start);
                        }
                    };
                    instr.for_each_read(&mut mention);
                    instr.results().for_each(mention);
                }
                _ => {}
            }
        }
    }
}
