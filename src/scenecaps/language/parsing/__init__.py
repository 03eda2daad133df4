"""Text scene graphs: the objects, attributes and relations that a caption states."""
