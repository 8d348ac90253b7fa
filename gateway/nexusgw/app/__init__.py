"""What a team writes its app against. `nexusgw` exports these names."""
