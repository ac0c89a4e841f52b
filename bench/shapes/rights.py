"""The access reviews that one signed-in user causes among 2,000 namespaces."""

import time
from pathlib import Path

from .api_server import ApiServer
from .dashboard import BEHIND_PROXY, Dashboard
from .objects import workload

NAMESPACES = [f"team-{number:04}" for number in range(2_000)]
# Rights are renewed in bursts about 20 s apart. A short time would give a rate that depends on where it begins.
IDLE_SECONDS = 120


def tenants(granted: set[str]) -> ApiServer:
    api = ApiServer()
    for kind in ("Deployment", "DaemonSet", "Job"):
        api.put(*(workload(kind, name, name.replace("team", kind.lower()), 0) for name in NAMESPACES))
    api.allows = granted.__contains__
    return api


def first_page(binary: Path) -> float:
    api = tenants({"team-1500"})
    with Dashboard(binary, api, *BEHIND_PROXY) as dashboard:
        if b"deployment-1500" not in dashboard.page("/?namespace=team-1500"):
            raise RuntimeError("the user's workload is missing")
        return len(api.reviews)


def idle_page(binary: Path, granted: int) -> float:
    api = tenants(set(NAMESPACES[:granted]))
    with Dashboard(binary, api, *BEHIND_PROXY) as dashboard:
        dashboard.page("/api/v1/workloads")
        dashboard.page("/")
        dashboard.open("/live/fleet")
        before = len(api.reviews)
        time.sleep(IDLE_SECONDS)
        return (len(api.reviews) - before) / IDLE_SECONDS


def withdrawal(binary: Path) -> float:
    """The right is withdrawn just after it was checked, which is the worst moment."""
    granted = set(NAMESPACES[:2])
    api = tenants(granted)
    with Dashboard(binary, api, *BEHIND_PROXY) as dashboard:
        api.delay_seconds = 0.3
        messages = dashboard.open("/live/fleet")
        if b"deployment-0001" not in messages[0]:
            raise RuntimeError("the user's workload is missing")
        granted.remove("team-0001")
        withdrawn = time.monotonic() - dashboard.began

        def is_gone() -> bool:
            return any(b"deployment-0000" in text and b"-0001" not in text for text in messages)

        return dashboard.seconds_until(is_gone, "the rows to go") - withdrawn
