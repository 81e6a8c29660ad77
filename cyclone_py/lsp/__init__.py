"""`cyclone lsp`: the language server."""
