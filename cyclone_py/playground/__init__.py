"""What the playground's worker asks of the checker. editors/playground/src/protocol.ts describes the answers."""
