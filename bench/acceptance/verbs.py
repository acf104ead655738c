"""The command line of the scripts that make a folder of cases, and then judge tyto on it."""

import argparse
from pathlib import Path


def make_and_judge(
    description: str | None,
) -> tuple[argparse.ArgumentParser, argparse.ArgumentParser]:
    """The whole parser, and that of `make`, to which a script adds its own options."""
    parser = argparse.ArgumentParser(description=description)
    verbs = parser.add_subparsers(dest="verb", required=True)
    making, judging = verbs.add_parser("make"), verbs.add_parser("judge")
    making.add_argument("folder", type=Path)
    making.add_argument("--seed", type=int, default=0)
    judging.add_argument("folder", type=Path)
    judging.add_argument("tyto")
    judging.add_argument("options", nargs=argparse.REMAINDER)
    return parser, making
