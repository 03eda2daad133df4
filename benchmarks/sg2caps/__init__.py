"""The experiments of docs/sg2caps.md."""
