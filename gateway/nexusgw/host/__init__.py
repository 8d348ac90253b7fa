"""What the gateway gives a built-in service, and what a service gives back."""
