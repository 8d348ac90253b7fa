"""What is inside a payload: the app's codec, the handler's types, and other encodings."""
