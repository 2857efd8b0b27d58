//! A greenhouse controller whose rules are a script that can be replaced while it runs.
//!
//! It shows a derived struct and enum, a host type with methods, callbacks, generated declarations,
//! an update that keeps the script's state, and a snapshot that survives a reboot.

use std::alloc::System;
use std::collections::VecDeque;

use crowny_compiler::Compiler;
use hakmem_core::vm::{Bindings, Callback, Declarations, HostType, Image, Value, Vm};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The script declares none of the host's types or functions.
const RULES: &str = r#"
    const LIMIT: f32 = 30.0;
    let mut vent_count = 0;
    let average = Average::new(2);

    on_reading("roof", |reading| {
        if average.add(reading.celsius) <= LIMIT { return Action::Wait; }
        vent_count += 1;
        Action::Vent { reason: f"vent {vent_count}, at minute {reading.minute}" }
    });
"#;

#[derive(Value)]
struct Reading {
    minute: u32,
    celsius: f32,
}

#[derive(Value, Debug)]
enum Action {
    Wait,
    Vent { reason: String },
}

/// A moving average. The script can only hold one and call its methods.
#[derive(HostType)]
struct Average {
    window_size: usize,
    samples: VecDeque<f32>,
}

impl Average {
    fn new(window_size: u8) -> Self {
        Self { window_size: window_size.max(1).into(), samples: VecDeque::new() }
    }

    fn add(&mut self, sample: f32) -> f32 {
        self.samples.push_front(sample);
        self.samples.truncate(self.window_size);
        self.samples.iter().sum::<f32>() / self.samples.len() as f32
    }
}

type Handler = Callback<(Reading,), Action>;

/// The VM's state: each sensor's name, with the closure that handles its readings.
type Handlers = Vec<(String, Handler)>;

/// The one list of bindings, for both the compiler and the VM.
fn bind_all<'a, B: Bindings<'a, Handlers>>(bindings: B) -> B {
    bindings.bind("Average::new", Average::new).bind("Average::add", Average::add).bind(
        "on_reading",
        |handlers: &mut Handlers, sensor: String, handler: Handler| {
            handlers.push((sensor, handler))
        },
    )
}

struct Controller(Vm<'static, System, Handlers>);

impl Controller {
    fn start(source: &str) -> Result<Self> {
        let declarations = bind_all(Declarations::new()).to_string();
        let bytes = Compiler::new().externs(&declarations).compile(source)?;
        let builder = Vm::builder_with_copy(Image::new(&bytes)?, &System);
        let builder = builder.memory(16 << 10).fuel_per_call(10_000).state(Handlers::new());
        let mut vm = bind_all(builder).load()?;
        vm.run()?;
        Ok(Self(vm))
    }

    /// After an error, the old script is still in place.
    fn update(&mut self, source: &str) -> Result<()> {
        let mut new = Self::start(source)?;
        new.0.carry_over(&mut self.0, |name, loss| println!("`{name}` was reset: {loss}"))?;
        *self = new;
        Ok(())
    }

    fn publish(&mut self, sensor: &str, reading: Reading) -> Result<()> {
        let handler = self.0.state().iter().find(|(name, _)| name == sensor);
        let (_, handler) = handler.ok_or("the sensor has no handler")?.clone();
        println!("{:?}", handler.call(&mut self.0, (reading,))?);
        Ok(())
    }
}

fn main() -> Result<()> {
    let mut controller = Controller::start(RULES)?;
    controller.publish("roof", Reading { minute: 1, celsius: 28.0 })?;
    controller.publish("roof", Reading { minute: 2, celsius: 34.0 })?;

    if let Err(error) = controller.update(&RULES.replace("reading.celsius", "reading.kelvin")) {
        println!("rejected an update: {error}");
    }
    let new_rules = RULES.replace("30.0", "25.0");
    controller.update(&new_rules)?;
    controller.publish("roof", Reading { minute: 3, celsius: 27.0 })?;

    let mut flash_page = [0xFF; 256];
    controller.0.save_snapshot(&mut flash_page)?;
    let mut rebooted = Controller::start(&new_rules)?;
    rebooted
        .0
        .restore_snapshot(&flash_page, |name, loss| println!("`{name}` was reset: {loss}"))?;
    rebooted.publish("roof", Reading { minute: 4, celsius: 26.0 })
}
