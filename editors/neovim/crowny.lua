-- Crowny for Neovim 0.11 or later. Copy this file to ~/.config/nvim/plugin/.
vim.filetype.add({ extension = { cy = "crowny" } })
vim.lsp.config("crowny", { cmd = { "crowny", "lsp" }, filetypes = { "crowny" } })
vim.lsp.enable("crowny")

vim.api.nvim_create_autocmd("FileType", {
  pattern = "crowny",
  -- Neovim reads no TextMate grammar, and Crowny's tokens are nearly Rust's.
  callback = vim.schedule_wrap(function(event)
    if vim.api.nvim_buf_is_valid(event.buf) then
      vim.bo[event.buf].syntax = "rust"
      vim.bo[event.buf].commentstring = "// %s"
    end
  end),
})
