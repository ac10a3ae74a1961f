"""What travels through Redis, and how.

Each script starts with a write that takes no memory. A full Redis refuses a script only at its first
write, so the workers can always work off their streams, which is what frees the memory.
"""
