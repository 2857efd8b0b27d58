//! `crowny run --invoke`.

use hakmem_core::vm::dynamic::Value;
use hakmem_core::vm::{Error, Image, Vm};

use crate::console::Console;
use crate::failure::Failure;

/// A call whose arguments have the function's types.
pub struct Invocation<'a> {
    name: &'a str,
    arguments: Vec<Value<'static>>,
    is_guest: bool,
    /// Whether the result is printed as by `{:?}`, and not as by `print`.
    is_compound: bool,
}

macro_rules! scalar_types {
    ($($name:literal $rust:ty),*) => {
        const SCALAR_TYPES: &[&str] = &[$($name),*];

        fn parse_value(type_name: &str, text: &str) -> Option<Value<'static>> {
            match type_name {
                $($name => text.parse::<$rust>().ok().map(Value::from),)*
                _ => None,
            }
        }

        /// `None` for `()`.
        fn format_value(value: &Value) -> Option<String> {
            value.get::<&str>().map(String::from)$(.or_else(|| Some(value.get::<$rust>()?.to_string())))*
        }
    };
}

scalar_types!(
    "int" i64, "i32" i32, "i16" i16, "i8" i8, "u64" u64, "u32" u32, "u16" u16, "u8" u8,
    "float" f64, "f32" f32, "bool" bool, "char" char
);

impl<'a> Invocation<'a> {
    /// WebAssembly's integers have no sign, so if `is_guest` they may also be written unsigned.
    pub fn parse(
        image: Image,
        name: &'a str,
        texts: &[&str],
        is_guest: bool,
    ) -> Result<Self, Failure> {
        let function = image.functions().find(|function| function.name() == name);
        let function =
            function.ok_or_else(|| Failure::Refused(format!("there is no function `{name}`")))?;
        let refuse = |reason| Failure::Refused(format!("cannot invoke `{function}`: {reason}"));

        let result = function.result().to_string();
        let is_compound = !matches!(&*result, "()" | "str") && !SCALAR_TYPES.contains(&&*result);
        let parameter_count = function.parameters().count();
        if texts.len() != parameter_count {
            return Err(refuse(format!(
                "expected {parameter_count} arguments, found {}",
                texts.len()
            )));
        }
        let arguments = function.parameters().zip(texts).map(|(ty, text)| {
            let type_name = ty.to_string();
            let value = parse_value(&type_name, text).or_else(|| match &*type_name {
                "i32" if is_guest => Some(text.parse::<u32>().ok()?.cast_signed().into()),
                "int" if is_guest => Some(text.parse::<u64>().ok()?.cast_signed().into()),
                _ => None,
            });
            value.ok_or_else(|| refuse(format!("cannot pass `{text}` as `{type_name}`")))
        });
        Ok(Self { name, arguments: arguments.collect::<Result<_, _>>()?, is_guest, is_compound })
    }

    /// Makes the call, and prints a line for each result.
    pub fn call<A>(self, vm: &mut Vm<A, Console>) -> Result<(), Error> {
        if self.is_guest && vm.function("_initialize").is_ok() {
            vm.call::<()>("_initialize", ())?;
        }
        vm.start_dynamic(self.name, &self.arguments)?;
        let mut lines = match self.is_compound {
            true => vec![vm.resume_formatted()?],
            false => Vec::from_iter(format_value(&vm.resume_dynamic()?)),
        };
        // A WebAssembly function leaves its further results in the globals `NAME.1`, `NAME.2`...
        for index in 1.. {
            let Ok(value) = vm.get_global_dynamic(&format!("{}.{index}", self.name)) else { break };
            lines.extend(format_value(&value));
        }
        // `Console::finish` reports a failed write.
        let _ = lines.iter().try_for_each(|line| vm.state_mut().print(line));
        Ok(())
    }
}
