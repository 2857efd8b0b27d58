//! Rhai, with its arithmetic checked and the features that the scripts do not use left out.

use rhai::{CallFnOptions, Engine, Scope};

const EMBEDDED: &str = include_str!("../../../scripts/rhai/embedded.rhai");
const FUNCTION: &str = "fn NAME(level, limit) {
    let total = 0;
    for i in 0..limit { if i % 3 == 0 { total += level * i; } else { total -= 1; } }
    total
}
";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (task, n) = probe::arguments::<i64>();
    let mut engine = Engine::new();
    engine.set_max_call_levels(1000).set_max_expr_depths(0, 0).set_max_functions(usize::MAX);
    engine.register_fn("host_add", |a: i64, b: i64| a.wrapping_add(b));
    let mut scope = Scope::new();
    match task.as_str() {
        "run" => {
            scope.push_constant("N", n);
            engine.run_with_scope(&mut scope, &std::fs::read_to_string(probe::subject())?)?;
        }
        "host-to-script" => {
            let script = engine.compile(EMBEDDED)?;
            engines::time_calls(n, |a, b| {
                let options = CallFnOptions::new().eval_ast(false);
                let sum =
                    engine.call_fn_with_options(options, &mut scope, &script, "script_add", (a, b));
                sum.expect("the call succeeds")
            });
        }
        "script-to-host" => {
            let script = engine.compile(EMBEDDED)?;
            let call = || engine.call_fn::<i64>(&mut scope, &script, "call_host", (n,));
            println!("{}", probe::time(n as usize, call)?);
        }
        "compile" => {
            let source = engines::long_program(FUNCTION, n);
            engines::time_loads(|| drop(engine.compile(&source).expect("the program compiles")));
        }
        _ => return Err(format!("no task is named {task}").into()),
    }
    Ok(())
}
