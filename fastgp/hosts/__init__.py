"""What the adapters share: running another library's programs, made of Python functions."""
