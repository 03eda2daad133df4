"""Objects' attributes, from their visual features."""
