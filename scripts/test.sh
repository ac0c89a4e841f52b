# shellcheck shell=bash
# `./dev test`: one debug build, and one cluster that all tests share.

CLUSTER=$ROOT/end2end/cluster/cluster

# Prints nothing if this machine can host the cluster.
cluster_obstacle() {
  if [[ $(uname -s) != Linux ]]; then
    echo "this is not Linux"
  elif [[ $EUID != 0 ]]; then
    echo "the kubelet needs root"
  elif ! grep -qE '^[0-9]+:[^:]+:' /proc/self/cgroup; then
    echo "this machine has only cgroup v2"
  elif ! has apt-get; then
    echo "containerd is installed with apt, which is missing"
  elif ! has micromamba && [[ ! -x ${K8S_PREFIX:-$HOME/.cache/k8s-1.34}/bin/kubelet ]]; then
    echo "Kubernetes is installed with micromamba, which is missing"
  elif ! unshare --pid --fork --mount-proc --net --uts --ipc --cgroup true 2>/dev/null; then
    echo "namespaces cannot be made here"
  fi
}

free_port() {
  node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(String(s.address().port)); s.close(); })'
}

start_cluster() {
  say "installing what is missing of Kubernetes and containerd"
  DEBIAN_FRONTEND=noninteractive "$CLUSTER" install >&2
  # Not TMPDIR, which can be long: the path of a unix socket holds 108 bytes.
  E2E_CLUSTER=$(mktemp -d /tmp/probescope.XXXXXX)
  export E2E_CLUSTER
  trap stop_cluster EXIT
  trap 'exit 130' INT TERM
  say "starting a cluster in $E2E_CLUSTER"
  PORT=$(free_port) "$CLUSTER" up "$E2E_CLUSTER" >/dev/null
}

stop_cluster() {
  local status=$? logs=$ROOT/end2end/test-results/cluster
  if [[ $status != 0 ]] && mkdir -p "$logs" && cp "$E2E_CLUSTER"/*.log "$logs"; then
    say "the cluster's logs are in $logs"
  fi
  say "stopping the cluster"
  "$CLUSTER" down "$E2E_CLUSTER" || true
  # Its processes may still write for a moment.
  for _ in 1 2 3 4 5; do
    if rm -rf "$E2E_CLUSTER" 2>/dev/null; then break; else sleep 1; fi
  done
}

test_rust() {
  need_rust
  say "building, then running the Rust tests"
  # With --tests the binary gets the same features as the tests, so they share one build.
  cargo build --locked --workspace --bins --tests
  if in_ci; then cargo test --locked --workspace -- --include-ignored; else cargo test --locked --workspace; fi
}

run_tests() {
  local obstacle=
  need_node_modules
  need_chromium
  if [[ -z ${E2E_BINARY:-} ]]; then
    test_rust
    E2E_BINARY=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)/debug/probescope
    export E2E_BINARY
  else
    skip "the build and the Rust tests: E2E_BINARY is set"
  fi
  if [[ -z ${E2E_CLUSTER:-} ]]; then
    obstacle=$(cluster_obstacle)
    [[ -n $obstacle ]] || start_cluster
  fi
  [[ -n $obstacle ]] || need_kustomize
  [[ -n $obstacle ]] || need_both_helms
  [[ -n $obstacle ]] || need_prometheus
  [[ -n $obstacle ]] || need_oauth2_proxy
  say "running Playwright"
  local status=0
  playwright test --config end2end "$@" || status=$?
  [[ -z $obstacle ]] || skip "the tests on a real cluster (end2end/tests/cluster): $obstacle"
  return $status
}
