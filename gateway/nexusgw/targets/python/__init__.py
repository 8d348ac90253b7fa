"""The `python` target: the app's stock `nexusrpc` handlers, in process."""
