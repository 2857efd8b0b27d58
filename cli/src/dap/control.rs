//! Breakpoints and stepping: when the script stops, and which of its stops the user sees.

use std::collections::BTreeSet;

use crowny_compiler::debug_info::{DebugInfo, StopKind};
use hakmem_core::vm::debugger::protocol::{Request, Status, Stop};

use super::client::Result;
use super::link::Link;

/// What the script runs until, besides a breakpoint or a trap.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    End,
    Entry,
    Pause,
    /// A statement at a call depth below `depth_limit`, or a return to a depth below `start_depth`.
    Step {
        start_depth: u32,
        depth_limit: u32,
    },
}

pub enum Change {
    Stopped {
        stop: Stop,
        reason: &'static str,
    },
    /// The script was stopped, and its device has been reset.
    Continued,
}

pub struct Controller<'a> {
    pub link: Link<'a>,
    pub stops_on_trap: bool,
    pub breakpoint_capacity: usize,
    /// The stop that the user sees.
    pub stop: Option<Stop>,
    info: DebugInfo<'a>,
    goal: Goal,
    breakpoints: BTreeSet<u32>,
    /// The breakpoints that the agent has, if they are known.
    installed: Option<BTreeSet<u32>>,
}

impl<'a> Controller<'a> {
    /// Attaches to the agent, unless its image is not that of `info`.
    pub fn attach(mut link: Link<'a>, info: DebugInfo<'a>) -> Result<Self> {
        let status = link.control(Request::GetStatus)?;
        let mut controller = Self {
            link,
            stops_on_trap: true,
            breakpoint_capacity: status.breakpoint_capacity as usize,
            stop: None,
            info,
            goal: Goal::End,
            breakpoints: BTreeSet::new(),
            installed: None,
        };
        controller.check_image(status)?;
        controller.install_breakpoints()?;
        Ok(controller)
    }

    fn check_image(&self, status: Status) -> Result<()> {
        let (actual, expected) = (status.image_checksum, self.info.image.header().checksum);
        if actual == expected {
            return Ok(());
        }
        Err(format!(
            "the device's image has checksum {actual:08x}, but a debug build of `program` has \
             {expected:08x}; build it for debugging, from the same sources and `externs`"
        ))
    }

    pub fn set_breakpoints(&mut self, positions: BTreeSet<u32>) -> Result<()> {
        self.breakpoints = positions;
        self.install_breakpoints()
    }

    fn install_breakpoints(&mut self) -> Result<()> {
        let installed = match self.installed.take() {
            Some(installed) => installed,
            None => self.link.control(Request::Attach).map(|_| BTreeSet::new())?,
        };
        for &position in installed.difference(&self.breakpoints) {
            self.link.control(Request::RemoveBreakpoint { position })?;
        }
        for &position in self.breakpoints.difference(&installed) {
            self.link.control(Request::InsertBreakpoint { position })?;
        }
        self.installed = Some(self.breakpoints.clone());
        Ok(())
    }

    /// Stops the script at its next statement. `goal` is `Entry` or `Pause`.
    pub fn pause(&mut self, goal: Goal) -> Result<()> {
        self.goal = goal;
        self.link.control(Request::Pause).map(drop)
    }

    /// Resumes the script from `stop`.
    pub fn resume(&mut self, stop: Stop, goal: Goal) -> Result<()> {
        let depth_limit = match goal {
            Goal::End => 0,
            Goal::Entry | Goal::Pause => u32::MAX,
            Goal::Step { depth_limit, .. } => depth_limit,
        };
        self.goal = goal;
        self.link.control(Request::Resume { stop_number: stop.number, depth_limit })?;
        self.stop = None;
        Ok(())
    }

    /// Acts on the agent's latest `status`, and returns what the user must be told.
    pub fn handle_status(&mut self, status: Status) -> Result<Option<Change>> {
        self.check_image(status)?;
        if !status.is_attached {
            (self.installed, self.goal) = (None, Goal::End);
        }
        if self.installed.is_none() {
            self.install_breakpoints()?;
        }
        // Installing the breakpoints has brought a newer status.
        let current = status.stop.filter(|_| status.is_attached);
        let Some(stop) = current else { return Ok(self.stop.take().map(|_| Change::Continued)) };
        if self.stop == current {
            return Ok(None);
        }
        let Some(reason) = self.find_reason(stop) else {
            return self.resume(stop, self.goal).map(|()| None);
        };
        self.stop = current;
        Ok(Some(Change::Stopped { stop, reason }))
    }

    /// Why the user should see `stop`, in the protocol's words.
    fn find_reason(&self, stop: Stop) -> Option<&'static str> {
        match self.goal {
            _ if stop.trap.is_some() => self.stops_on_trap.then_some("exception"),
            Goal::Entry => Some("entry"),
            _ if self.breakpoints.contains(&stop.position) => Some("breakpoint"),
            Goal::Pause => Some("pause"),
            Goal::Step { start_depth, depth_limit } => {
                let is_return = self.info.find_stop_point(stop.position) == Some(StopKind::Return);
                (stop.depth < if is_return { start_depth } else { depth_limit }).then_some("step")
            }
            Goal::End => None,
        }
    }
}
