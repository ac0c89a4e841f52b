# shellcheck shell=bash
# `./dev soak`: see end2end/soak.

soak() {
  local minutes=${1:-10}
  [[ $minutes =~ ^[1-9][0-9]*$ ]] || fail "the length of a soak is a whole number of minutes, not: $minutes"
  [[ $(uname -s) == Linux ]] || fail "the soak needs Linux"
  need_node_modules
  "$CLUSTER" install >&2
  if [[ -z ${E2E_BINARY:-} ]]; then
    build
    E2E_BINARY=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)/release/probescope
  fi
  say "soaking $E2E_BINARY for $minutes minutes"
  E2E_BINARY=$E2E_BINARY SOAK_MINUTES=$minutes playwright test --config end2end/soak
}
