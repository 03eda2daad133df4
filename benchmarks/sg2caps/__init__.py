"""The tables of the SG2Caps paper, at a budget for a CPU. docs/sg2caps.md has the results."""
