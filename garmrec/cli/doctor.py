"""The command `doctor`."""

from argparse import Namespace
from dataclasses import asdict

lazy import torch

from garmrec import api, progress
from garmrec.cli import printing
lazy from garmrec import devices


def doctor(options: Namespace) -> int:
    """Exits with 1 if a device that runs would be sent to fails its trial."""
    with progress.terminal() as bar:
        findings = api.doctor(progress=bar)
    status = int(any(finding.tried and finding.problem for finding in findings))
    if options.json:
        printing.json_lines(map(asdict, findings))
        return status
    print(f"torch {torch.__version__}")
    for finding in findings:
        if not finding.tried:
            result = f"cannot be used. {finding.problem}"
        elif finding.problem:
            result = f"failed to train. {finding.problem}"
        else:
            free = f"{finding.free_bytes / 1024**3:.0f} GB free"
            result = f"trained and answered in {finding.seconds:.1f} s, and has {free}."
        print(printing.plain(f"{finding.device} ({finding.name}) {result}"))
    if len(findings) == 1:
        print(f"There is no GPU to use. {devices.why_no_gpu()}")
    print(f"--device auto takes {next(finding.device for finding in findings if finding.auto)}.")
    return status
