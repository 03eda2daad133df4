"""Photos, and the frozen pretrained models that read them."""
