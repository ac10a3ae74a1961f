"""Whether each camera is watched, from its picture to the database, and the outages when it is not."""
