"""`erase` and `operation erase`."""

import sys
from collections import Counter
from typing import Annotated, Any

from typer import Option, confirm

from nexusgw.cli.api import DEFAULT_URL, Api, AsJson, Url
from nexusgw.cli.output import CommandError, print_json, print_table

DryRun = Annotated[bool, Option("--dry-run", help="Only say what would be erased.")]
Yes = Annotated[bool, Option("--yes", help="Do not ask first.")]
Report = dict[str, Any]

_LISTS = ("open", "kept", "workflows")


def erase(
    subject: Annotated[str, Option(metavar="TEXT", help="As the policy or the header gave it.")],
    dry_run: DryRun = False,
    yes: Yes = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Erase one subject's data, wherever the gateway stored it."""
    _erase(Api(url), {"subject": subject}, dry_run, yes, as_json)


def erase_operation(
    token: str,
    dry_run: DryRun = False,
    yes: Yes = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Erase an operation's data, wherever the gateway stored it."""
    _erase(Api(url), {"token": token}, dry_run, yes, as_json)


def _erase(api: Api, asked: dict[str, str], dry_run: bool, yes: bool, as_json: bool) -> None:
    if not yes and not dry_run:
        counted = _all_pages(api, asked, dry_run=True)["erased"]
        # Even with nothing counted, since an operation may close before the real run.
        confirm(f"To erase for good: {_listed(counted)}. Go on?", abort=True, err=True)
    report = _all_pages(api, asked, dry_run=dry_run)
    if as_json:
        print_json(report)
    else:
        _print(report)
    if report["open"] and not dry_run:
        raise CommandError(
            "Not all was erased. Cancel what is open or wait for it, and run this again."
        )


def _all_pages(api: Api, asked: dict[str, str], *, dry_run: bool) -> Report:
    report: Report = {"dry_run": dry_run, "erased": Counter(), **{name: [] for name in _LISTS}}
    cursor, examined = None, 0
    while True:
        page = api.json("POST", "/admin/erasures", {**asked, "dry_run": dry_run, "cursor": cursor})
        report["erased"].update(page["erased"])
        for name in _LISTS:
            report[name] += page[name]
        examined += page["examined"]
        if cursor or page["next"]:
            end = "\r" if page["next"] and sys.stderr.isatty() else "\n"
            print(f"Examined {examined} of {page['total']} operations.", end=end, file=sys.stderr)
        if (cursor := page["next"]) is None:
            return {"name": page["name"], **report, "total": page["total"]}


def _print(report: Report) -> None:
    if not report["total"]:
        print("No operation has this subject. It must match exactly, capitals included.")
        return
    print(f"{'Would erase' if report['dry_run'] else 'Erased'}: {_listed(report['erased'])}.")
    if workflows := report["workflows"]:
        print("\nTemporal keeps the histories of these workflows:")
        print_table(
            ("Namespace", "ID"), dict.fromkeys((w["namespace"], w["id"]) for w in workflows)
        )
    for name, title in (("kept", "Cannot be erased whole"), ("open", "Open, and not touched")):
        if report[name]:
            print(f"\n{title}:")
            rows = ((each["token"] or "expired", each["reason"]) for each in report[name])
            print_table(("Token", "Why"), rows)


def _listed(counts: dict[str, int]) -> str:
    nouns = {kind: kind.removesuffix("s") if n == 1 else kind for kind, n in counts.items()}
    return ", ".join(f"{n} {nouns[k].replace('_', ' ')}" for k, n in counts.items()) or "nothing"
