"""A trained model as ONNX, int8, safetensors or a colour table."""
