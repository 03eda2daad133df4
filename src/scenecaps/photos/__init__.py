"""Photo files: their pixels, their metadata, and which picture they show."""
