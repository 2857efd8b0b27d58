//! Luau's interpreter at its fastest: full optimisation, and a sandbox that enables fast calls.

use std::ffi::CStr;

use mlua_sys::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (_, size) = probe::arguments::<i64>();
    let source = std::fs::read(probe::subject())?;
    let mut options = lua_CompileOptions::default();
    options.optimizationLevel = 2;
    // SAFETY: the state is checked, and its stack holds at most two values of the twenty that fit.
    // Each pointer and length are a slice's. A failed load or call leaves a message on the stack.
    unsafe {
        let state = luaL_newstate();
        assert!(!state.is_null());
        luaL_openlibs(state);
        lua_newtable(state);
        lua_pushnumber(state, size as f64);
        lua_rawseti(state, -2, 1);
        lua_setglobal(state, c"arg".as_ptr());
        luaL_sandbox(state, 1);

        let bytecode = luau_compile(&source, options);
        let (start, length) = (bytecode.as_ptr().cast(), bytecode.len());
        if luau_load(state, c"=script".as_ptr(), start, length, 0) != LUA_OK
            || lua_pcall(state, 0, 0, 0) != LUA_OK
        {
            let message = luaL_tolstring(state, -1, std::ptr::null_mut());
            return Err(CStr::from_ptr(message).to_string_lossy().into());
        }
    }
    Ok(())
}
