"""Finding photos by what their graphs hold."""
