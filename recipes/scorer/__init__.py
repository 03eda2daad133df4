"""The shipped scorer: claims about photos that no witness trained on, their verdicts, and the fit."""
