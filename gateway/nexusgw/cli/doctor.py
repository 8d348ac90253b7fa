"""`doctor`."""

from nexusgw.cli.api import DEFAULT_URL, Api, AsJson, Url
from nexusgw.cli.output import CommandError, print_json, print_table, spinner


def doctor(url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Check a running gateway, its database and Temporal. Exit status 1 means a blocker."""
    with spinner("Checking"):
        report = Api(url).json("GET", "/admin/doctor")
    findings = report["findings"]
    if as_json:
        print_json(report)
    else:
        rows = (
            (f["check"], f["severity"], f["code"], [f["message"], *filter(None, [f["remedy"]])])
            for f in findings
        )
        print_table(("Check", "Result", "Code", "Finding"), rows)
    if blockers := sum(finding["severity"] == "blocker" for finding in findings):
        raise CommandError(f"Blockers: {blockers}.")
