"""What an import left out, in sentences."""

from typing import Any


def lines(report: dict[str, Any]) -> list[str]:
    """Each cause of skipping with a few cases, and then the notes."""
    said = []
    for group in report["skipped"]:
        cases = group["cases"][: 20 if group["count"] <= 20 else 3]
        more = ", …" if group["count"] > len(cases) else ""
        cause = group["cause"].rstrip(".")
        said.append(f"Skipped {group['count']:,} {cause} ({', '.join(cases)}{more}).")
    return said + report["notes"]
