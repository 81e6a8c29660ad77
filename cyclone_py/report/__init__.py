"""Results as text, JSON, trace files and pictures. Nothing here prints or writes a file."""
