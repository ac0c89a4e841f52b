# shellcheck shell=bash
# `./dev record`: runs scenarios on the built-in cluster, and keeps what happened for the replays.

record() {
  local obstacle
  obstacle=$(cluster_obstacle)
  [[ -z $obstacle ]] || fail "the cluster cannot run here: $obstacle"
  need_rust
  # A build beside the recording would slow the kubelet down.
  cargo build --locked --workspace --bins --tests
  start_cluster
  say "recording, which takes up to 10 minutes; keep the machine idle"
  PATH=${K8S_PREFIX:-$HOME/.cache/k8s-1.34}/bin:$PATH KUBECONFIG=$E2E_CLUSTER/kubeconfig RECORD_SCENARIOS="$*" \
    INSTA_UPDATE=always cargo test --locked --workspace --test replays
  say "read what changed in server/tests/replays/snapshots"
}
