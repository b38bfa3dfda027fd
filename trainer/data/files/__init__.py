"""Files of any format and layout, opened as sheets with named columns."""
