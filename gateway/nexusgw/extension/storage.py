"""What a service keeps its own tables and objects with."""

from nexusgw.ledger.records import Record
from nexusgw.store.batching import Batcher
from nexusgw.store.columns import as_json, as_text, marks_for
from nexusgw.store.database import Database, Row, Statement, Transaction
from nexusgw.store.objects import object_key
from nexusgw.store.revisions import revise
