"""Measures probescope beside kubectl, k9s, kube-web-view and a plain download, against one real API server."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from . import dashboard, explain, peers, table
from .cluster import Cluster, filled


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="the build to measure")
    parser.add_argument("--workloads", type=int, default=10_000)
    parser.add_argument("--pods-each", type=int, default=3, help="15 gives the 150,000 pods that Kubernetes supports")
    parser.add_argument("--distinct", action="store_true", help="no two containers share a probe or a hook")
    parser.add_argument("--plain", action="store_true", help="only Deployments, their ReplicaSets and their pods")
    parser.add_argument("--no-peers", action="store_true", help="measure only probescope; implied above 40,000 pods")
    parser.add_argument("--no-browser", action="store_true", help="leave out Chromium")
    parser.add_argument(
        "--cluster", type=Path, metavar="DIR", help="an API server that `fleet --logs` has already filled"
    )
    return parser.parse_args()


def stages(chosen: argparse.Namespace, cluster: Cluster) -> Iterator[table.Figures]:
    cluster.catch_up()
    with_peers = not chosen.no_peers and cluster.pods <= table.MAX_PODS_FOR_PEERS
    if with_peers:
        yield peers.download(cluster)
    yield explain.measure(chosen.binary, cluster)
    yield dashboard.with_counters(chosen.binary, cluster, in_browser=not chosen.no_browser)
    if with_peers:
        yield dashboard.without_counters(chosen.binary, cluster)
        yield peers.kubectl(cluster)
        yield peers.kube_web_view(cluster)
        yield peers.k9s(cluster)


def main() -> int:
    chosen, figures = options(), table.Figures()
    new = filled(chosen.workloads, chosen.pods_each, ["--distinct"] * chosen.distinct + ["--plain"] * chosen.plain)
    with nullcontext(Cluster(chosen.cluster)) if chosen.cluster else new as cluster:
        print(f"{len(cluster.workloads):,} Deployments, {cluster.pods:,} running pods", flush=True)
        for stage in stages(chosen, cluster):
            figures |= stage
            print("".join(f"{table.number(value):>9}  {name}\n" for name, value in stage.items()), flush=True)
    verdicts = table.render(figures, cluster.pods)
    print(verdicts)
    return int("MISSED" in verdicts)


sys.exit(main())
