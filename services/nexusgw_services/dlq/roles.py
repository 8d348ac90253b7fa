"""The least role that may call each operation. A grant that spells it out does too."""

ROLES = {
    "dlq/list": "viewer",
    "dlq/read": "viewer",
    "dlq/progress": "viewer",
    "dlq/merge": "operator",
    "dlq/delete": "operator",
}
