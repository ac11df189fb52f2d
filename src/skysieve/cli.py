"""The `skysieve` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from skysieve.errors import InputError

_PHOTOMETRY_OPTIONS = ("bands", "survey", "flux_unit", "flux_zero_point")


def _role_and_column(text: str) -> tuple[str, str | None]:
    role, equals, column = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write ROLE=COLUMN, such as ra=alpha, not {text!r}")
    return role.strip(), column.strip() or None


def _inspect(arguments: argparse.Namespace) -> None:
    from pydantic import ValidationError

    from skysieve.catalog.inspection.description import inspect_catalog
    from skysieve.config.catalog import PhotometrySettings

    given = {key: getattr(arguments, key) for key in _PHOTOMETRY_OPTIONS}
    try:
        photometry = PhotometrySettings(**{k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        option = f"--{problem['loc'][0]}: ".replace("_", "-") if problem["loc"] else ""
        raise InputError(f"{option}{problem['msg'].removeprefix('Value error, ')}.") from None
    print(inspect_catalog(arguments.files, dict(arguments.column), photometry))


def _add_inspect(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="a catalogue, its parts, or a HATS folder"
    )
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        type=_role_and_column,
        metavar="ROLE=COLUMN",
        help="as `columns` in a config; may be repeated; ROLE= ignores the role",
    )
    parser.add_argument(
        "--bands",
        type=lambda text: [band.strip() for band in text.split(",")],
        help="as `photometry.bands`, such as g,r,i",
    )
    parser.add_argument("--survey", help="as `photometry.survey`")
    parser.add_argument("--flux-unit", help="as `photometry.flux_unit`")
    parser.add_argument("--flux-zero-point", help="as `photometry.flux_zero_point`")
    parser.set_defaults(run=_inspect)


def _init(arguments: argparse.Namespace) -> None:
    from skysieve.workflow.project import start_project

    for file in start_project(arguments.folder):
        print(f"Wrote {file}")
    print(f"\nTo run it: cd {shlex.quote(str(arguments.folder))} && snakemake --cores all")


def _add_init(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="it is made if it does not exist")
    parser.set_defaults(run=_init)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="skysieve", description="Helpers for the skysieve workflow, which Snakemake runs."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_init(
        commands.add_parser("init", help="write a config and a Snakefile that runs the workflow")
    )
    _add_inspect(
        commands.add_parser(
            "inspect", help="show what would be read from a catalogue, and a config to start from"
        )
    )
    arguments = parser.parse_args(argv)
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # A reader such as `head` has had enough. Python would flush again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"skysieve: {error}", file=sys.stderr)
        return 1
    return 0
