import asyncio
import multiprocessing
import sys

import click
from rich.console import Console
from rich.table import Table

from tests.bench import comments, latency, scale


def latency_rows():
    found = asyncio.run(latency.measure())
    yield "The archived reader, seconds", found["archived"], None
    for name, label, target in (
        ("command", "gtp status", 0.4),
        ("first", "/gtp status, first", 0.2),
        ("repeat", "/gtp status, again", 0.08),
    ):
        yield f"{label}, seconds", found[name], None
        yield f"{label}, share of the archived reader's time", found[name] / found["archived"], target
    yield "/gtp status, again, charged requests", found["repeat_charged"], 0
    yield "Webhook to alert, seconds, median", found["webhook"], None
    yield "Webhook to alert, seconds, slowest", found["slowest_webhook"], 1


def scale_rows():
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        small, large = pool.starmap(scale.measure, [(1_000, False), (10_000, True)], chunksize=1)
    yield "First scan of 10,000 tasks, charged requests", large["scan_charged"], None
    yield "Idle poll, charged requests", large["idle_charged"], 0
    yield "Idle poll, requests a repository", large["idle_requests"], 2
    for name, label in (("token", "one token"), ("app", "a new App token")):
        yield f"300 changes an hour, {label}, charged requests", large[name]["charged"], 5000
        yield f"300 changes an hour, {label}, all requests", large[name]["requests"], None
        yield f"300 changes an hour, {label}, most periods to an alert", large[name]["periods"], 2
    yield "Peak memory with 10,000 tasks, stand-ins included, MB", large["memory"], 300
    for label, found in (("1,000", small), ("10,000", large)):
        yield f"Idle poll, {label} tasks, CPU seconds", found["idle_cpu"], None
        yield f"Memory added by {label} tasks, MB", found["memory_growth"], None
    yield "Idle poll's CPU time, 10,000 over 1,000 tasks", large["idle_cpu"] / small["idle_cpu"], 2
    yield "Memory added, 10,000 over 1,000 tasks", large["memory_growth"] / small["memory_growth"], 10


def comments_rows():
    found = comments.measure((100, 1_000, 10_000))
    for count, (seconds, megabytes) in found.items():
        yield f"{count:,} records, CPU seconds", seconds, None
        yield f"{count:,} records, MB", megabytes, None
    # Ten would be exactly linear; the rest is room for noise.
    yield "Time, 10,000 over 1,000 records", found[10_000][0] / found[1_000][0], 13
    yield "Memory, 10,000 over 1,000 records", found[10_000][1] / found[1_000][1], 13


PARTS = {"latency": latency_rows, "scale": scale_rows, "comments": comments_rows}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts):
    """Exits with 1 if a target is missed."""
    missed = False
    for part in parts or PARTS:
        table = Table(part, "measured", "at most", "", box=None)
        for label, value, target in PARTS[part]():
            is_missed = target is not None and value > target
            missed |= is_missed
            shown = f"{value:,}" if isinstance(value, int) else f"{value:.3g}"
            table.add_row(label, shown, "" if target is None else f"{target:,}", "MISSED" if is_missed else "")
        Console(width=110).print(table)
    sys.exit(missed)


if __name__ == "__main__":
    main()
