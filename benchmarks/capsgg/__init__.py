"""The CAPSGG paper's experiments on VRD and V-COCO. docs/capsgg.md reports them."""
