"""Names, types and lints; the lowering of a syntax tree to a small typed core."""
