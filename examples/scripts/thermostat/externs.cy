// What the firmware binds. `Declarations` generates such a file from the Rust bindings.

extern fn read_temperature() -> Option<i16>;
extern fn set_heater(is_on: bool);

extern type Uart;

impl Uart {
    extern fn open(baud_rate: u32) -> Uart;
    extern fn write_line(&mut self, line: str);
}
