"""The CAPSGG paper's experiments on VRD and V-COCO. docs/results.md reports them."""
