"""Operations under faults, and a checker that judges them. See docs/testing.md."""
