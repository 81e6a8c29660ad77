-- Edits the open file as a user would, and writes what Neovim showed to seen.json.
local seen = {}

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 20), "no " .. what)
end

local function wait_for_diagnostics(count)
  wait_for(count .. " diagnostics", function() return #vim.diagnostic.get(0) == count end)
  return vim.diagnostic.get(0)
end

local function go_to(pattern)
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  assert(vim.fn.search(pattern) > 0, pattern)
end

local function text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
end

local function session()
  local id = vim.lsp.start_client({ cmd = vim.fn.json_decode(vim.env.CYCLONE_LSP) })
  vim.lsp.buf_attach_client(0, id)
  local typo = wait_for_diagnostics(1)[1]
  seen.typo = vim.api.nvim_buf_get_text(0, typo.lnum, typo.col, typo.end_lnum, typo.end_col, {})[1]

  go_to("cuont")
  vim.ui.select = function(choices, _, choose) choose(choices[1]) end
  vim.lsp.buf.code_action()
  wait_for_diagnostics(0)

  go_to([[assign \zscount]])
  local hover = vim.lsp.buf_request_sync(0, "textDocument/hover", vim.lsp.util.make_position_params(), 60000)
  seen.hover = hover[id].result.contents.value
  vim.lsp.buf.definition()
  wait_for("jump", function() return vim.fn.line(".") == 2 end)
  seen.definition = vim.fn.expand("<cword>")
  vim.lsp.buf.rename("total")
  wait_for("rename", function() return not text():find("count") end)

  -- With no problem left, the first action is "Check this file".
  vim.lsp.buf.code_action()
  seen.marked_lines = vim.tbl_map(function(each) return each.lnum + 1 end, wait_for_diagnostics(2))
  vim.cmd("write | normal! Go")
  wait_for_diagnostics(0)

  vim.lsp.stop_client(id)
  wait_for("exit", function() return vim.lsp.client_is_stopped(id) end)
end

seen.error = select(2, pcall(session))
vim.fn.writefile({ vim.fn.json_encode(seen) }, "seen.json")
vim.cmd("qall!")
