//! `attach`: a stream to a device's agent.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::sync::mpsc::SyncSender;

use serde::Deserialize;
use serial2::SerialPort;

use super::client::Result;
use super::inbox::Input;

const DEFAULT_BAUD_RATE: u32 = 115_200;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Arguments {
    serial_port: Option<PathBuf>,
    baud_rate: Option<u32>,
    address: Option<String>,
}

/// Returns the stream's writer. What it reads goes to `sender`.
pub fn connect(arguments: Arguments, sender: SyncSender<Input>) -> Result<Box<dyn Write>> {
    match (arguments.serial_port, arguments.address) {
        (Some(path), None) => {
            let port = SerialPort::open(&path, arguments.baud_rate.unwrap_or(DEFAULT_BAUD_RATE));
            port.and_then(|port| Ok(start_reader(port.try_clone()?, port, sender)))
                .map_err(|error| format!("cannot open {}: {error}", path.display()))
        }
        (None, Some(address)) => TcpStream::connect(&address)
            .and_then(|stream| {
                stream.set_nodelay(true)?;
                Ok(start_reader(stream.try_clone()?, stream, sender))
            })
            .map_err(|error| format!("cannot connect to {address}: {error}")),
        _ => Err("`attach` needs either `serialPort` or `address`".into()),
    }
}

fn start_reader<S: Read + Write + Send + 'static>(
    mut reader: S,
    writer: S,
    sender: SyncSender<Input>,
) -> Box<dyn Write> {
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        let error = loop {
            match reader.read(&mut buffer) {
                Ok(0) => break io::Error::from(ErrorKind::UnexpectedEof),
                Ok(size) => _ = sender.send(Input::Bytes(buffer[..size].to_vec())),
                Err(it) if matches!(it.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {}
                Err(error) => break error,
            }
        };
        sender.send(Input::Disconnected(format!("cannot read from the device: {error}")))
    });
    Box::new(writer)
}
