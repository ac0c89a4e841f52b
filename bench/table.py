"""The targets, and how a run's figures stand against them."""

from dataclasses import dataclass

Figures = dict[str, float]
# Above this, k9s needs more memory than most machines have.
MAX_PODS_FOR_PEERS = 40_000


@dataclass(frozen=True)
class Target:
    title: str
    figure: str
    # At most `share` of the peer's figure or, without that peer or a share, at most `bound`.
    peer: str | None = None
    share: float | None = None
    bound: float | None = None


def targets(pods: int) -> list[Target]:
    return [
        Target(
            "Peak memory, a relist included",
            "peak, MB",
            "k9s peak, MB",
            1 / 50,
            300 if pods > MAX_PODS_FOR_PEERS else 110,
        ),
        Target("Every workload on screen", "all workloads, s", "k9s first rows, s", 1 / 5),
        Target("Fully synced", "synced, s", "download, s", 1.2),
        Target("Fleet page, searched and sorted, p95", "fleet page, ms", "kube-web-view fleet page, ms", 1 / 300, 20),
        Target("Workload page, p95", "workload page, ms", "kube-web-view workload page, ms", 1 / 10, 10),
        Target("CPU with a page open, nothing changing", "idle, % of a core", "k9s idle, % of a core", 1 / 100),
        Target("From a pod's change to 200 open pages, p95", "change to page, ms", bound=500),
        Target("First visit, compressed, with the wasm", "first visit, kB", bound=600),
        Target("`explain NAME`, with counters and its clue", "explain, s", "kubectl describe and logs, s", bound=0.5),
        Target("Every clue in the list", "all clues, s", "synced, s"),
        Target("Most log requests", "most log requests, a second", bound=5),
    ]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def ratio(share: float) -> str:
    return f"1/{1 / share:.0f}" if share <= 0.25 else f"{share:.2f}"


def row(target: Target, figures: Figures) -> list[str]:
    value, unit = figures[target.figure], target.figure.rsplit(", ", 1)[1]
    beside, measured, bound = "", "", target.bound
    wanted = f"{number(bound)} {unit}" if bound else ""
    if target.peer and target.peer in figures:
        peer = figures[target.peer]
        beside = f"{target.peer.rsplit(', ', 1)[0]}: {number(peer)} {unit}"
        measured = ratio(value / peer)
        if target.share:
            wanted, bound = ratio(target.share), peer * target.share
    verdict = "" if bound is None else "met" if value <= bound else "MISSED"
    return [target.title, f"{number(value)} {unit}", beside, measured, wanted, verdict]


def render(figures: Figures, pods: int) -> str:
    rows = [["", "probescope", "Beside", "Ratio", "Target", ""]]
    rows += [row(target, figures) for target in targets(pods) if target.figure in figures]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in rows)
