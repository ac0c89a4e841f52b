"""Measures probescope on the shapes that real clusters have, against an API server in memory."""

import argparse
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..table import number
from . import load, rights


@dataclass(frozen=True)
class Shape:
    title: str
    measure: Callable[[Path], float]
    at_most: float


SHAPES = [
    Shape("Namespaces that come and go: memory after 4 minutes, over that after 2", load.previews, 1.05),
    Shape("A user with one of 2,000 namespaces opens the fleet: reviews", rights.first_page, 50),
    Shape("That page is idle: reviews a second", partial(rights.idle_page, granted=1), 15),
    Shape("The same for a user with 1,000 of the namespaces", partial(rights.idle_page, granted=1_000), 15),
    Shape("A right is withdrawn, with 300 ms to the API server: seconds", rights.withdrawal, 30),
    Shape("20 viewers of 5,000 failing pods: CPU, over one viewer of 500", load.viewers, 5),
    Shape("5,000 Deployments and Services in one namespace: CPU, over 50 in each", load.one_namespace, 2),
    Shape("Ten old ReplicaSets for each Deployment: memory, over none", load.old_replica_sets, 1.25),
    Shape("A Template whose typed parameter has many values: MB until it is refused", load.typed_parameter, 500),
    Shape("Ten clusters are lost at once: banners", load.lost_clusters, 1),
]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench-shapes", description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="the build to measure")
    parser.add_argument("word", nargs="?", default="", help="measure only the shapes whose title has this word")
    chosen = parser.parse_args()
    shapes = [shape for shape in SHAPES if chosen.word in shape.title]
    missed = 0
    # The first shape mostly waits, so the others run beside it.
    with ProcessPoolExecutor(2, max_tasks_per_child=1) as processes:
        for shape, result in [(shape, processes.submit(shape.measure, chosen.binary)) for shape in shapes]:
            figure = result.result()
            missed += figure > shape.at_most
            verdict = "MISSED" if figure > shape.at_most else "met"
            print(f"{number(figure):>6}  at most {shape.at_most:<4}  {verdict:6}  {shape.title}", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
