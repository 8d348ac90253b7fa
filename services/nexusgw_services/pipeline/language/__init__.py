"""What a pipeline's nodes mean. Nothing here does I/O."""
