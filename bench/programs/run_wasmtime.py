"""Usage: run_wasmtime.py COMPILER MODULE ROUNDS FUEL

Compiles a module of bench/modules on one thread, and runs it. The reported time omits Python's start.
"""

import sys
import time

import wasmtime
from wasmtime import _ffi

# The values of wasmtime_strategy_t. `Config.strategy` does not offer Winch.
STRATEGIES = {"cranelift": 1, "winch": 2}

compiler, path, round_count, fuel = sys.argv[1:]
start = time.perf_counter()
config = wasmtime.Config()
_ffi.wasmtime_config_strategy_set(config.ptr(), STRATEGIES[compiler])
config.parallel_compilation = False
config.consume_fuel = True
engine = wasmtime.Engine(config)
store = wasmtime.Store(engine)
store.set_fuel(int(fuel))
instance = wasmtime.Instance(store, wasmtime.Module.from_file(engine, path), [])
checksum = instance.exports(store)["run"](store, int(round_count))
print("@ms", (time.perf_counter() - start) * 1000, file=sys.stderr)
print(checksum)
