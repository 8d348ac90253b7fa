"""The SQL of the ledger, written once for both databases."""
