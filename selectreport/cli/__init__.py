"""The commands, what they print, `init` and the gate."""
