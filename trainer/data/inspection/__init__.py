"""What `trainer inspect` finds in files, and the config that it proposes."""
