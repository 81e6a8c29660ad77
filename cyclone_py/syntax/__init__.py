"""From text to an immutable tree with spans."""
