"""The trained parts: one package a part."""
