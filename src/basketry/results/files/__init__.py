"""Results in files. `writing` and `loading` choose a format, and the other modules hold one."""
