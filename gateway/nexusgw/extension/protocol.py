"""Nexus errors, failures and payloads."""

from nexusgw.payloads.codec import Codec
from nexusgw.payloads.json_schema import first_fault
from nexusgw.payloads.typed.digits import KeepsDigits
from nexusgw.payloads.typed.obstacles import obstacles
from nexusgw.payloads.typed.reading import WrongField, reader_of
from nexusgw.payloads.typed.writing import Writer
from nexusgw.protocol.content import BYTES, JSON, json_payload, make_payload
from nexusgw.protocol.durations import format_duration
from nexusgw.protocol.errors import (
    bad_request,
    conflict,
    describe_invalid,
    not_found,
    quoted,
    unauthorized,
    unavailable,
)
from nexusgw.protocol.failures import Refusal, canceled_failure, chain
from nexusgw.protocol.json_text import check_value, parse_json
from nexusgw.protocol.templates import Template, fill_in
from nexusgw.protocol.times import format_time
