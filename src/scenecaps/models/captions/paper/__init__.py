"""SG2Caps as its paper has it: learned labels, a vocabulary of words, and no constraint."""
