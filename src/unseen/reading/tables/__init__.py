"""Tables of text cells, whatever format they came from, and what their cells and names say."""
