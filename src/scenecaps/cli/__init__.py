"""The scenecaps command. Thin: it parses, calls and prints."""
