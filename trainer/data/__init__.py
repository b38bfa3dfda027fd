"""From the files that users have to one tidy table."""
