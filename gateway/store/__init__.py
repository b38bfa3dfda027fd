"""What the gateway keeps in its state directory."""
