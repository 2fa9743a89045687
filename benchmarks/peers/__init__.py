"""Other projects, measured beside this one."""
