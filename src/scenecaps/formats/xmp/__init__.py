"""XMP sidecars as a format: the packet, what goes into it, and merging that with what is there."""
