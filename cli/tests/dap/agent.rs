//! No bytes on the agent's stream change what a script does.

use std::collections::VecDeque;

use crowny_compiler::Compiler;
use hakmem_core::vm::debugger::protocol::{Reply, ReplyKind, Request, Status};
use hakmem_core::vm::debugger::{Agent, Transport};
use hakmem_core::vm::{Error, Image, Vm};

const SCRIPT: &str = r#"
struct Node { name: str, items: [u16], table: {str: Node?}, scores: {int: float} }
const NAMES: [str] = ["a", "b"];
fn build(depth: int) -> Node {
    let node = Node { name: NAMES[depth % 2], items: [1; 70], table: {"none": None}, scores: {1: 0.5} };
    for index in 0..depth.min(2) { node.table[f"child {index}"] = Some(build(depth - 1)); }
    node.table.remove("none");
    print(node.table.len());
    node
}
let root = build(5);
print(root.items[70]);
"#;

/// Sends noise and requests with arbitrary operands, and checks that each reply is well formed.
struct RandomAdapter {
    random: fastrand::Rng,
    pending: VecDeque<u8>,
    stop_number: u32,
    object_count: usize,
}

impl RandomAdapter {
    fn choose_number(&mut self) -> u32 {
        match self.random.u8(..10) {
            0 => self.random.u32(..),
            1 => u32::MAX - self.random.u32(..2),
            2 => self.random.u32(..300),
            _ => self.random.u32(..6),
        }
    }

    fn choose_request(&mut self) -> Request {
        let (first, start) = (self.choose_number(), self.choose_number());
        let [source, target] = [(); 2].map(|()| self.choose_number() as u8);
        match self.random.u8(..60) {
            0 => Request::Attach,
            1 => Request::Detach,
            2 | 3 => Request::Pause,
            4 => Request::Resume { stop_number: self.stop_number, depth_limit: first },
            5 => Request::Resume { stop_number: first, depth_limit: start },
            6..10 => Request::InsertBreakpoint { position: first },
            10 => Request::RemoveBreakpoint { position: first },
            11..14 => Request::ReadFrames { start },
            14..17 => Request::ReadMessage { start },
            _ => Request::ReadObject { source, target, child: first, start },
        }
    }
}

impl Transport for RandomAdapter {
    fn read_byte(&mut self) -> Option<u8> {
        if self.pending.is_empty() {
            let request = self.choose_request().encode(self.random.u8(..));
            let noise = (0..self.random.u8(..3)).map(|_| self.random.u8(..));
            self.pending.extend(noise.chain(request));
        }
        self.pending.pop_front()
    }

    fn write(&mut self, mut bytes: &[u8]) {
        let reply = Reply::decode(&mut bytes).unwrap();
        assert!(bytes.is_empty());
        match reply.kind {
            ReplyKind::Status => {
                let stop = Status::decode(reply.payload).unwrap().stop;
                self.stop_number = stop.map_or(self.stop_number, |stop| stop.number);
            }
            ReplyKind::Data => self.object_count += usize::from(!reply.payload.is_empty()),
            ReplyKind::Output => {}
        }
    }
}

/// What a run in slices of fuel prints, how it ends, and how many slices it takes.
fn run_script(image: &[u8], transport: impl Transport) -> (String, Error, usize) {
    let (mut agent, mut output) = (Agent::new(transport), String::new());
    let mut vm = Vm::builder(Image::new(image).unwrap(), &std::alloc::System)
        .memory(48 << 10)
        .collection_step(1)
        .bind("print", |line: &str| output.push_str(line))
        .debugger(&mut agent)
        .load()
        .unwrap();
    let mut slice_count = 0;
    let error = loop {
        slice_count += 1;
        vm.set_fuel(50);
        match vm.run().unwrap_err() {
            Error::OutOfFuel => vm.poll_debugger(),
            error => break error,
        }
    };
    drop(vm);
    (output, error, slice_count)
}

#[test]
fn arbitrary_bytes_and_requests_change_neither_output_nor_trap() {
    struct Silence;

    impl Transport for Silence {
        fn read_byte(&mut self) -> Option<u8> {
            None
        }

        fn write(&mut self, _: &[u8]) {
            panic!("the agent writes with no debugger attached");
        }
    }

    let image = Compiler::new().debug(true).compile(SCRIPT).unwrap();
    let (expected_output, expected_error, slice_count) = run_script(&image, Silence);
    assert!(matches!(expected_error, Error::Trap(_)) && slice_count > 10, "{expected_error}");
    for seed in 0..4 {
        let (random, pending) = (fastrand::Rng::with_seed(seed), VecDeque::new());
        let mut adapter = RandomAdapter { random, pending, stop_number: 0, object_count: 0 };
        let (output, error, _) = run_script(&image, &mut adapter);
        assert_eq!((&output, &error), (&expected_output, &expected_error));
        assert!(adapter.object_count > 100, "only {} reads succeeded", adapter.object_count);
    }
}
