"""What a service writes its commands with. `nexusgw --help` loads it, so it must stay light."""

from nexusgw.cli.api import DEFAULT_URL, AsJson, Url
from nexusgw.cli.files import parse_document, read_text
from nexusgw.cli.operation import cancel as cancel_operation
from nexusgw.cli.output import (
    CommandError,
    Exit,
    complain,
    print_json,
    print_record,
    print_table,
    printable,
)
from nexusgw.cli.services import BuiltIn, parse_time
from nexusgw.payloads.typed.digits import read_with_digits
