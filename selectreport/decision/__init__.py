"""From evidence to keep or drop, with the reasons and the flags."""
