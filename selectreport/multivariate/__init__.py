"""Statistics on several features at once. Nothing here decides."""
