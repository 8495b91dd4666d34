"""The planner, and the evidence on one feature. Nothing here decides."""
