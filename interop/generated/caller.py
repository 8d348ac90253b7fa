"""Calls payments with the package `api`, which openapi-python-client has generated."""

import json
import sys

from api import Client
from api.api.operations import get_operation_result
from api.api.payments import payments_charge, payments_hold, payments_hold_cancel, payments_quote
from api.models import Payment, Receipt

client = Client(sys.argv[1])

quote = payments_quote.sync(client=client, body=Payment("generated-py-1", 2500))

started = payments_charge.sync(client=client, body=Payment("generated-py-1", 2500))
receipt = Receipt.from_dict(get_operation_result.sync(started.token, client=client, wait="30s"))

large = Payment("generated-py-2", 500_000)
declined = payments_charge.sync(client=client, body=large, prefer="wait=30")

held = payments_hold.sync(client=client, body=Payment("generated-py-3", 1))
payments_hold_cancel.sync(client=client, nexus_operation_token=held.token)
canceled = get_operation_result.sync(held.token, client=client, wait="30s")

causes = declined.details.to_dict()["causes"]
print(json.dumps([quote.fee, receipt.id, causes, canceled.details.state]))
