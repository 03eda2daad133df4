"""The default pretrained networks as ONNX graphs, which are filled from their publishers' weights."""
