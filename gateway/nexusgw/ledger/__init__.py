"""What the ledger records and the rules by which it changes. Nothing here does I/O."""
