# shellcheck shell=bash
# `./dev test`: one debug build, and one cluster that all tests share.

CLUSTER=$ROOT/end2end/cluster/cluster
LEFT_OUT=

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
  trap 'stop_cluster $?' EXIT
  trap 'exit 130' INT TERM
  say "starting a cluster in $E2E_CLUSTER"
  PORT=$(free_port) "$CLUSTER" up "$E2E_CLUSTER" >/dev/null
}

# Takes the exit status of the tests.
stop_cluster() {
  local status=$1 logs=$ROOT/end2end/test-results/cluster
  trap - EXIT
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

# Notes what does not run and why, for the last line.
note_left_out() { LEFT_OUT="$LEFT_OUT; $1"; }

leave_out() {
  if in_ci; then fail "CI may skip nothing, but cannot run $1"; fi
  note_left_out "$1"
}

# `dev` has moved to the checkout, and a relative path means one from where it was called.
from_caller() {
  if [[ $1 == /* ]]; then echo "$1"; else echo "$OLDPWD/$1"; fi
}

# Leaves the variable set only if the suite can run. Few machines have its files, so even CI may go without it.
find_third_party() {
  local why="PROBESCOPE_THIRD_PARTY is not set"
  if [[ -n ${PROBESCOPE_THIRD_PARTY:-} ]]; then
    PROBESCOPE_THIRD_PARTY=$(from_caller "$PROBESCOPE_THIRD_PARTY")
    if [[ -d $PROBESCOPE_THIRD_PARTY/crds && -d $PROBESCOPE_THIRD_PARTY/corpus ]]; then return; fi
    why="$PROBESCOPE_THIRD_PARTY lacks crds/ or corpus/"
  fi
  unset PROBESCOPE_THIRD_PARTY
  note_left_out "the third-party suite ($why)"
}

# Takes arguments for `cargo test`.
test_rust() {
  local which=(--include-ignored --skip corpus::)
  [[ -z ${PROBESCOPE_THIRD_PARTY:-} ]] || which=(--include-ignored)
  [[ " $* " == *" -- "* ]] || set -- "$@" --
  # Many tests only wait for a timeout of the product, so one thread for each core would leave a small machine idle.
  if [[ $(getconf _NPROCESSORS_ONLN) -lt 8 ]]; then export RUST_TEST_THREADS=${RUST_TEST_THREADS:-8}; fi
  need_rust
  say "building, then running the Rust tests"
  if has micromamba || [[ -x $CACHE/helm3/bin/helm ]]; then
    need_kustomize
    need_both_helms
    cargo test --locked --workspace "$@" "${which[@]}"
  else
    leave_out "the tests that run Helm and Kustomize (micromamba installs them, and is missing)"
    cargo test --locked --workspace "$@"
    [[ -z ${PROBESCOPE_THIRD_PARTY:-} ]] || cargo test --locked --workspace --test reports -- --ignored corpus::
  fi
}

tell_left_out() { [[ -z $LEFT_OUT ]] || say "LEFT OUT: ${LEFT_OUT#; }"; }

run_rust_tests() {
  find_third_party
  test_rust "$@"
  tell_left_out
}

# Listing starts nothing, so the cluster's folder need not exist.
count_own_cluster_tests() {
  E2E_KUBECONFIG='' E2E_CONTEXT='' E2E_CLUSTER=none \
    playwright test --config end2end --list --reporter list --no-deps --grep @own-cluster |
    sed -n 's/^Total: \([0-9]*\) test.*/\1/p'
}

check_named_cluster() {
  [[ -z ${E2E_CLUSTER:-} ]] || fail "set E2E_CLUSTER or E2E_KUBECONFIG, not both"
  E2E_KUBECONFIG=$(from_caller "$E2E_KUBECONFIG")
  [[ -f $E2E_KUBECONFIG ]] || fail "E2E_KUBECONFIG must name one file, but there is no $E2E_KUBECONFIG"
  leave_out "$(count_own_cluster_tests) tests tagged @own-cluster (E2E_KUBECONFIG names another cluster)"
}

need_cluster_tools() {
  need_kustomize
  need_both_helms
  need_oauth2_proxy
}

run_tests() {
  local obstacle started='' status=0
  need_node_modules
  need_chromium
  find_third_party
  [[ -z ${E2E_KUBECONFIG:-} ]] || check_named_cluster
  if [[ -z ${E2E_BINARY:-} ]]; then
    # This also builds the binary, with the same features as the tests.
    test_rust
    E2E_BINARY=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)/debug/probescope
    export E2E_BINARY
  else
    leave_out "the build and the Rust tests (E2E_BINARY is set)"
  fi
  if [[ -n ${E2E_KUBECONFIG:-} ]]; then
    need_from_conda kubectl kubernetes-client=1.34
    export PATH=$PATH:$CACHE/kubectl/bin
    need_cluster_tools
  elif [[ -z ${E2E_CLUSTER:-} ]] && obstacle=$(cluster_obstacle) && [[ -n $obstacle ]]; then
    leave_out "the tests on a real cluster ($obstacle, and E2E_KUBECONFIG names no other cluster)"
  else
    if [[ -z ${E2E_CLUSTER:-} ]]; then
      start_cluster
      started=yes
    fi
    need_cluster_tools
    need_prometheus
    need_servers
  fi
  say "running Playwright"
  playwright test --config end2end "$@" || status=$?
  [[ -z $started ]] || stop_cluster $status
  tell_left_out
  return $status
}

# Takes a version of Kubernetes, and arguments for Playwright. The Rust tests do not depend on that version.
test_kubernetes() {
  [[ ${1:-} =~ ^1\.[0-9]+$ ]] || fail "name a version of Kubernetes, such as 1.31"
  [[ -z ${E2E_CLUSTER:-}${E2E_KUBECONFIG:-} ]] || fail "this command starts its own cluster: unset E2E_CLUSTER and E2E_KUBECONFIG"
  export K8S_VERSION=$1 K8S_PREFIX=$HOME/.cache/k8s-$1
  local obstacle
  obstacle=$(cluster_obstacle)
  [[ -z $obstacle ]] || fail "the cluster cannot run here: $obstacle"
  if [[ -z ${E2E_BINARY:-} ]]; then
    need_rust
    cargo build --locked --workspace --bins --tests
    E2E_BINARY=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)/debug/probescope
    export E2E_BINARY
  fi
  run_tests --project=timed --project=cluster "${@:2}"
}
