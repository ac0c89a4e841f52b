"""Measures probescope on the shapes that real clusters have, against an API server in memory."""

import argparse
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from . import crashes, load, rights
from .figure import Figure


@dataclass(frozen=True)
class Shape:
    title: str
    # A shape with several figures gives each its own target.
    measure: Callable[[Path], float | list[Figure]]
    at_most: float | None = None

    def figures(self, result: float | list[Figure]) -> list[Figure]:
        if isinstance(result, list):
            return [replace(figure, title=f"{self.title}: {figure.title}") for figure in result]
        return [Figure(self.title, result, self.at_most)]


SHAPES = [
    Shape("Namespaces that come and go: memory after 4 minutes, over that after 2", load.previews, 1.05),
    Shape("A user with one of 2,000 namespaces opens the fleet: reviews", rights.first_page, 50),
    Shape("That page is idle: reviews a second", partial(rights.idle_page, granted=1), 15),
    Shape("The same for a user with 1,000 of the namespaces", partial(rights.idle_page, granted=1_000), 15),
    Shape("A right is withdrawn, with 300 ms to the API server: seconds", rights.withdrawal, 30),
    Shape("20 viewers of 5,000 failing pods: CPU, over one viewer of 500", load.viewers, 5),
    Shape("450 different searches: memory, over that after one", load.searches, 1.25),
    Shape("5,000 Deployments and Services in one namespace: CPU, over 50 in each", load.one_namespace, 2),
    Shape("Ten old ReplicaSets for each Deployment: memory, over none", load.old_replica_sets, 1.25),
    Shape("A Template whose typed parameter has many values: MB until it is refused", load.typed_parameter, 500),
    Shape("Ten clusters are lost at once: banners", load.lost_clusters, 1),
    Shape("5,000 workloads crash", crashes.measure),
]


def main() -> int:
    titles = "".join(f"\n  {shape.title}" for shape in SHAPES)
    parser = argparse.ArgumentParser(
        prog="./dev bench-shapes",
        description=__doc__,
        epilog=f"shapes:{titles}\n\nTo run a single shape: ./dev bench-shapes crash",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--binary", type=Path, required=True, help="the build to measure")
    parser.add_argument("word", nargs="?", default="", help="measure only the shapes whose title has this word")
    chosen = parser.parse_args()
    shapes = [shape for shape in SHAPES if chosen.word in shape.title]
    if not shapes:
        parser.error(f"no shape has {chosen.word!r} in its title; --help lists them")
    missed = 0
    # The first shape mostly waits, so the others run beside it.
    with ProcessPoolExecutor(2, max_tasks_per_child=1) as processes:
        for shape, result in [(shape, processes.submit(shape.measure, chosen.binary)) for shape in shapes]:
            for figure in shape.figures(result.result()):
                missed += figure.is_missed
                print(figure, flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
