"""What the text of a cell or a header means."""
