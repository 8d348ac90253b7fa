"""The least role that may call each operation with no grant, on anybody's runs."""

ROLES = {
    "runs/list": "viewer",
    "runs/get": "viewer",
    "runs/history": "viewer",
    "runs/artifact": "operator",
    "runs/raise_event": "operator",
    "runs/execute": "admin",
}
