"""Pay for an order: python checkout.py ORDER CENTS. Running it again charges nothing more."""

import asyncio
import os
import sys

import nexusgw
from nexusrpc import HandlerError, OperationError

from payments.contract import Charge, Payments


async def pay(order: str, cents: int) -> None:
    url = os.getenv("NEXUSGW_URL", "http://127.0.0.1:8480")
    async with nexusgw.Client(url, key=os.getenv("NEXUSGW_KEY")) as client:
        payment = await client.call(Payments.authorize, Charge(order, cents), request_id=order)
        payment = await client.call(Payments.capture, payment.id, request_id=order)
    print(f"{payment.order}: {payment.cents} cents {payment.state}")


if __name__ == "__main__":
    if len(sys.argv) != 3 or not sys.argv[2].isdecimal():
        sys.exit(__doc__)
    try:
        asyncio.run(pay(sys.argv[1], int(sys.argv[2])))
    except (HandlerError, OperationError, nexusgw.OutcomeUnknown) as error:
        sys.exit(str(error))
