"""The payment provider."""

LIMIT = 100_000


class Cards:
    """It moves no money. Put your provider's calls in these two methods."""

    async def hold(self, cents: int, *, idempotency_key: str) -> bool:
        """Whether the card's bank has agreed."""
        return cents <= LIMIT

    async def capture(self, cents: int, *, idempotency_key: str) -> None:
        pass
