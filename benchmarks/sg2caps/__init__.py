"""The SG2Caps paper's experiments, on COCO's photos with true boxes. docs/results.md reports them."""
