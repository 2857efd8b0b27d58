-- Edits two scripts through crowny.lua. Run it in an empty directory with `nvim --clean -l`.
dofile(vim.fs.joinpath(vim.fs.dirname(arg[0]), "crowny.lua"))
-- Otherwise a request may overtake a change to another buffer.
vim.lsp.config("crowny", { flags = { debounce_text_changes = 0 } })

local TIMEOUT_MS = 30000

local function wait_until(description, condition)
  assert(vim.wait(TIMEOUT_MS, condition, 5), "timed out: " .. description)
end

local function assert_equal(actual, expected)
  assert(vim.deep_equal(actual, expected), vim.inspect({ actual = actual, expected = expected }))
end

local function get_lines(buffer)
  return vim.api.nvim_buf_get_lines(buffer, 0, -1, true)
end

local function move_cursor_to(pattern)
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  assert(vim.fn.search(pattern, "c") > 0)
end

local function request_at_cursor(method)
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local parameters = vim.lsp.util.make_position_params(0, client.offset_encoding)
  return client:request_sync(method, parameters, TIMEOUT_MS, 0).result
end

vim.fn.mkdir("my scripts")
vim.fn.writefile({ "extern fn set_level(level: int);" }, "my scripts/externs.cy")
vim.fn.writefile({ "pub const KILO = 1000;" }, "my scripts/units.cy")
vim.fn.writefile({ "mod units;", 'set_level( "😀é".len()*units::MEGA );' }, "my scripts/main.cy")
vim.cmd.edit(vim.fn.fnameescape("my scripts/main.cy"))
local main = vim.api.nvim_get_current_buf()

wait_until("an error", function() return #vim.diagnostic.get(main) == 1 end)
local diagnostic = vim.diagnostic.get(main)[1]
assert_equal(get_lines(main)[2]:sub(diagnostic.col + 1, diagnostic.end_col), "MEGA")
assert_equal(vim.bo.syntax, "rust")

move_cursor_to("MEGA")
assert_equal(request_at_cursor("textDocument/completion")[1].label, "KILO")
vim.cmd("%s/MEGA/KILO/")
wait_until("no error", function() return #vim.diagnostic.get(main) == 0 end)

move_cursor_to("KILO")
assert(request_at_cursor("textDocument/hover").contents.value:find("const KILO: int", 1, true))

vim.lsp.buf.format({ timeout_ms = TIMEOUT_MS })
assert_equal(get_lines(main), { "mod units;", 'set_level("😀é".len() * units::KILO);' })

move_cursor_to("KILO")
vim.lsp.buf.rename("THOUSAND")
wait_until("the rename", function() return get_lines(main)[2]:find("THOUSAND") ~= nil end)
assert_equal(get_lines(main)[2], 'set_level("😀é".len() * units::THOUSAND);')

-- The renamed module is not saved.
move_cursor_to("THOUSAND")
vim.lsp.buf.definition()
wait_until("the jump", function() return vim.api.nvim_get_current_buf() ~= main end)
assert_equal({ vim.fn.expand("%:t"), vim.fn.expand("<cword>") }, { "units.cy", "THOUSAND" })
