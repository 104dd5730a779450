"""The workspace: paths, atomic writes and format versions."""
