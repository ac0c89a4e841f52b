"""The targets, and how a run's figures stand against them."""

from dataclasses import dataclass

Figures = dict[str, float]
# Above this, k9s needs more memory than most machines have.
MAX_PODS_FOR_PEERS = 40_000


@dataclass(frozen=True)
class Target:
    title: str
    figure: str
    # At most `share` of the peer's figure or, in a run without that peer, at most `bound`.
    peer: str | None = None
    share: float = 1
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
    ]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def ratio(share: float) -> str:
    return f"1/{1 / share:.0f}" if share <= 0.25 else f"{share:.2f}"


def row(target: Target, figures: Figures) -> list[str]:
    value, unit = figures[target.figure], target.figure.rsplit(", ", 1)[1]
    beside, measured, wanted, bound = "", "", "", target.bound
    if target.peer and target.peer in figures:
        peer = figures[target.peer]
        beside = f"{target.peer.rsplit(', ', 1)[0]}: {number(peer)} {unit}"
        measured, wanted, bound = ratio(value / peer), ratio(target.share), peer * target.share
    elif bound:
        wanted = f"{number(bound)} {unit}"
    verdict = "" if bound is None else "met" if value <= bound else "MISSED"
    return [target.title, f"{number(value)} {unit}", beside, measured, wanted, verdict]


def render(figures: Figures, pods: int) -> str:
    rows = [["", "probescope", "Beside", "Ratio", "Target", ""]]
    rows += [row(target, figures) for target in targets(pods) if target.figure in figures]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in rows)
