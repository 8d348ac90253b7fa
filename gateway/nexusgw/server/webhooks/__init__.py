"""The rules for a provider's webhook: its signature, and what its body holds."""
