"""Prints the tables of Kiln against its peers. tests/bench runs it."""

import argparse
import os
import signal
import sys
import time
import traceback
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import devices
import fields
import first_results
import limits
import plain
import ranks
import session_rows
import tensors
from kernel_works import KERNEL_WORKS
from peers import Peers
from report import Section, row
from scale import QUICK


def all_sections(peers: Peers) -> list[Section]:
    return [
        limits.section(),
        *tensors.sections(peers),
        first_results.section(),
        *fields.sections(),
        *plain.sections(),
        *devices.sections(),
        ranks.section(),
        session_rows.section(),
    ]


def choose(sections: list[Section], words: list[str]) -> list[Section]:
    """A word that is a section's key chooses just that section. Any other chooses the rows that have it in their names."""
    parts = set(words) - {section.key for section in sections}
    chosen = []
    for section in sections:
        whole = not words or section.key in words
        rows = {name: run for name, run in section.rows.items() if whole or any(part in name.lower() for part in parts)}
        if rows:
            chosen.append(replace(section, rows=rows))
    return chosen


def share_cores() -> int:
    """Gives every side the same cores and threads. XLA has no setting, and counts the cores that it may use."""
    cores = sorted(os.sched_getaffinity(0))
    threads = int(os.environ.get("KILN_THREADS") or len(cores))
    os.sched_setaffinity(0, cores[:threads])
    for name in "KILN_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS":
        os.environ[name] = str(threads)
    return threads


def print_table(section: Section, peers: Peers) -> list[str]:
    """Returns the rows that failed."""
    print(f"\n## {section.title}\n")
    row(*section.columns)
    print("|---" * len(section.columns) + "|", flush=True)
    failed, start = [], time.monotonic()
    for name, run in section.rows.items():
        try:
            run()
        except Exception:
            row(name, "**failed**", *[""] * (len(section.columns) - 2))
            traceback.print_exc()
            failed.append(f"{section.key}: {name}")
            peers.close()  # one of them may be dead, or still busy
    print(f"({section.key}: {time.monotonic() - start:.0f} s)", file=sys.stderr)
    return failed


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench", epilog="With --quick first, everything is tiny: that tries the rows, and times nothing well.")
    parser.add_argument("words", nargs="*", type=str.lower, help="run only these sections, and the rows whose names have one of these")
    parser.add_argument("--list", action="store_true", help="name the sections and their rows")
    parser.add_argument("--source", type=Path, metavar="DIR", help="time the field kernels' launches without Numba, and write their C here")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a frozen kernel would never notice that it is orphaned
    threads = share_cores()
    with closing(Peers()) as peers:
        sections = choose(all_sections(peers), options.words)
        if not sections:
            sys.exit("No section or row has that name; tests/bench --list shows them.")
        if options.list:
            for section in sections:
                print(section.key, *section.rows, sep="\n  ")
        elif options.source:
            for work in KERNEL_WORKS:
                if any(work.name in section.rows for section in sections):
                    fields.profile(work, options.source)
        else:
            print(f"{threads} threads. A ratio above 1× means that Kiln is faster." + " This is a quick run: its figures mean nothing." * QUICK)
            if failed := [name for section in sections for name in print_table(section, peers)]:
                sys.exit("\n  ".join(["\nThese failed:", *failed]))


if __name__ == "__main__":
    main()
