//! Lua 5.4 through its bare C interface, which is the fastest way to embed it.

use std::cell::RefCell;
use std::ffi::{CStr, c_int, c_void};

use engines::Pauses;
use mlua_sys::*;

const EMBEDDED: &str = include_str!("../../../scripts/lua/embedded.lua");
const FUNCTION: &str = "function NAME(level, limit)
  local total = 0
  for i = 0, limit - 1 do if i % 3 == 0 then total = total + level * i else total = total - 1 end end
  return total
end
";

thread_local! {
    static PAUSES: RefCell<Pauses> = RefCell::default();
}

unsafe extern "C-unwind" fn host_add(state: *mut lua_State) -> c_int {
    // SAFETY: Lua passes a live state with room for the result, and an error unwinds no Rust value.
    unsafe {
        let sum = luaL_checkinteger(state, 1).wrapping_add(luaL_checkinteger(state, 2));
        lua_pushinteger(state, sum);
    }
    1
}

unsafe extern "C-unwind" fn tick(_: *mut lua_State) -> c_int {
    PAUSES.with_borrow_mut(Pauses::tick);
    0
}

unsafe extern "C-unwind" fn append(
    _: *mut lua_State,
    piece: *const c_void,
    size: usize,
    bytes: *mut c_void,
) -> c_int {
    // SAFETY: `bytes` is the vector that `Lua::bytecode` lent, and Lua vouches for the piece.
    unsafe {
        (*bytes.cast::<Vec<u8>>()).extend(std::slice::from_raw_parts(piece.cast::<u8>(), size))
    };
    0
}

/// A live state. No method leaves more than one value on its stack, which has room for twenty.
struct Lua(*mut lua_State);

impl Lua {
    fn new() -> Self {
        // SAFETY: this call has no precondition.
        let state = unsafe { luaL_newstate() };
        assert!(!state.is_null());
        Self(state)
    }

    fn with_embedded_script() -> Self {
        let lua = Self::new();
        // SAFETY: the state is live, and both functions follow the `lua_CFunction` protocol.
        unsafe {
            luaL_openlibs(lua.0);
            lua_register(lua.0, c"host_add".as_ptr(), host_add);
            lua_register(lua.0, c"tick".as_ptr(), tick);
        }
        lua.run(EMBEDDED.as_bytes());
        lua
    }

    /// Pushes the function that source text or bytecode defines.
    fn load(&self, chunk: &[u8]) {
        // SAFETY: the pointer and length are a slice's, and any bytecode is Lua's own dump.
        let status =
            unsafe { luaL_loadbuffer(self.0, chunk.as_ptr().cast(), chunk.len(), c"".as_ptr()) };
        assert_eq!(status, LUA_OK);
    }

    fn run(&self, chunk: &[u8]) {
        self.load(chunk);
        // SAFETY: the function is on the stack.
        assert_eq!(unsafe { lua_pcall(self.0, 0, 0, 0) }, LUA_OK);
    }

    fn bytecode(self, source: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.load(source.as_bytes());
        // SAFETY: the function is on the stack, and `append` expects this vector.
        unsafe { lua_dump(self.0, append, (&raw mut bytes).cast(), 0) };
        bytes
    }

    /// Looks a function up once, and returns a way to call it.
    fn function(&self, name: &CStr) -> impl Fn(&[i64]) -> i64 {
        // SAFETY: the state is live. The function stays on its stack, at this index.
        let index = unsafe {
            lua_getglobal(self.0, name.as_ptr());
            lua_gettop(self.0)
        };
        // SAFETY: each call pushes a function and at most two arguments, and pops its one result.
        move |arguments| unsafe {
            lua_pushvalue(self.0, index);
            arguments.iter().for_each(|&argument| lua_pushinteger(self.0, argument));
            assert_eq!(lua_pcall(self.0, arguments.len() as c_int, 1, 0), LUA_OK);
            let result = lua_tointeger(self.0, -1);
            lua_pop(self.0, 1);
            result
        }
    }
}

impl Drop for Lua {
    fn drop(&mut self) {
        // SAFETY: the state is live, and is not used again.
        unsafe { lua_close(self.0) }
    }
}

fn main() {
    let (task, n) = probe::arguments::<i64>();
    let lua = Lua::with_embedded_script();
    match task.as_str() {
        "host-to-script" => {
            let add = lua.function(c"script_add");
            engines::time_calls(n, |a, b| add(&[a, b]));
        }
        "script-to-host" => {
            let call_host = lua.function(c"call_host");
            println!("{}", probe::time(n as usize, || call_host(&[n])));
        }
        "compile" => {
            let source = engines::long_program(FUNCTION, n);
            engines::time_loads(|| Lua::new().run(source.as_bytes()));
        }
        "load" => {
            let bytecode = Lua::new().bytecode(&engines::long_program(FUNCTION, n));
            engines::time_loads(|| Lua::new().run(&bytecode));
        }
        "pause" => {
            let live_bytes = lua.function(c"keep")(&[n]);
            lua.function(c"litter")(&[n]);
            PAUSES.with_borrow(|pauses| pauses.report(live_bytes as f64));
        }
        _ => panic!("no task is named {task}"),
    }
}
