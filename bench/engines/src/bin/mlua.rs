//! Lua 5.4 through mlua, with raw table access and keys that are interned once.

use mlua::{Function, Lua, Result, Table, UserData, UserDataMethods};

struct Counter(i64);

impl UserData for Counter {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method_mut("add", |_, counter, amount: i64| {
            counter.0 = counter.0.wrapping_add(amount);
            Ok(counter.0)
        });
    }
}

fn main() -> Result<()> {
    let (task, n) = probe::arguments::<i64>();
    let lua = Lua::new();
    lua.globals().set("new_counter", lua.create_function(|_, ()| Ok(Counter(0)))?)?;
    lua.load(include_str!("../../../scripts/lua/boundary.lua")).exec()?;
    let answer = match task.as_str() {
        "struct-round-trip" => {
            let rotate: Function = lua.globals().get("rotate")?;
            let keys = [lua.create_string("x")?, lua.create_string("y")?, lua.create_string("z")?];
            let cross = |point: [i64; 3], _| {
                let table = lua.create_table_with_capacity(0, keys.len())?;
                keys.iter().zip(point).try_for_each(|(key, value)| table.raw_set(key, value))?;
                let (table, [x, y, z]) = (rotate.call::<Table>(table)?, &keys);
                Result::Ok([table.raw_get(x)?, table.raw_get(y)?, table.raw_get(z)?])
            };
            probe::time(n as usize, || (0..n).try_fold([0; 3], cross))?[0]
        }
        "host-method" => {
            let call_method: Function = lua.globals().get("call_method")?;
            probe::time(n as usize, || call_method.call(n))?
        }
        _ => panic!("no task is named {task}"),
    };
    println!("{answer}");
    Ok(())
}
