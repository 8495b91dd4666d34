"""Statistics on one feature and the target. Nothing here decides."""
