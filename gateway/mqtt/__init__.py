"""The broker link: one connection in, one out, and the order of acknowledgements between them."""
