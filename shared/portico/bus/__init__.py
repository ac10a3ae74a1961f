"""What travels through Redis, and how."""
