# shellcheck shell=bash
# `./dev package`, and `./dev test-package`, which tries what a user would install.

# Sets ARCHIVE. With --debug it packs a debug build, which is quicker to make.
package() {
  local target=${CARGO_TARGET_DIR:-$ROOT/target} built name folder
  need_rust
  unset PROBESCOPE_SKIP_WASM
  case $* in
  '') cargo build --locked --release && built=$target/release/probescope ;;
  --debug) cargo build --locked --workspace --bins --tests && built=$target/debug/probescope ;;
  *) fail "the only option is --debug" ;;
  esac || fail "the build failed"
  name=$("$built" --version | tr ' ' -)-$(rustc -vV | sed -n 's/^host: //p')${1:+-debug}
  folder=$target/dist/$name
  rm -rf "$folder" && mkdir -p "$folder/completions"
  cp "$built" LICENSE "$folder"
  ln -s probescope "$folder/kubectl-probescope"
  "$built" completions bash >"$folder/completions/probescope.bash"
  "$built" completions zsh >"$folder/completions/_probescope"
  "$built" completions fish >"$folder/completions/probescope.fish"
  ARCHIVE=$folder.tar.gz
  tar -C "$target/dist" -czf "$ARCHIVE" "$name"
  rm -r "$folder"
  say "packed $ARCHIVE"
}

test_package() {
  local obstacle
  obstacle=$(cluster_obstacle)
  [[ -z $obstacle ]] || fail "this needs a real cluster, but $obstacle"
  need_node_modules
  need_chromium
  package "$@"
  say "installing the last commit with cargo install"
  local target installed
  target=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)
  installed=$target/dist/installed
  cargo install --locked --force --git "file://$ROOT" --rev "$(git rev-parse HEAD)" --root "$installed" \
    --target-dir "$target" "$@" probescope
  [[ -n ${E2E_CLUSTER:-} ]] || start_cluster
  try_installed "$target" "$installed/bin/probescope"
  say "the archive, the kubectl plugin and cargo install all serve the cluster"
}

# In a subshell, for a trap of its own.
try_installed() (
  local hidden=("$1" "$ROOT" "${CARGO_HOME:-$HOME/.cargo}") away
  away=$(mktemp -d)
  trap 'rm -rf "$away"' EXIT
  tar -C "$away" --strip-components 1 -xzf "$ARCHIVE"
  mv "$2" "$away/from-cargo"
  cmp LICENSE "$away/LICENSE"
  bash -c ". '$away/completions/probescope.bash' && complete -p probescope" >/dev/null
  export PATH=$away:${K8S_PREFIX:-$HOME/.cache/k8s-1.34}/bin:$PATH
  [[ $(kubectl probescope --help) == *"Usage: kubectl probescope"* ]] || fail "kubectl does not run the plugin"
  for program in probescope "kubectl probescope" from-cargo; do
    say "trying $program"
    write_launcher "$program" "${hidden[@]}" >"$away/launch"
    chmod +x "$away/launch"
    # This test lists a real workload, follows it live through the wasm, and edits it.
    E2E_BINARY=$away/launch playwright test --config end2end --no-deps cluster/base-path --grep 'live updates'
  done
)

# Prints a script that runs a command with some folders hidden from it.
write_launcher() {
  local hide
  hide=$(printf 'mount -t tmpfs none %q && ' "${@:2}")
  # shellcheck disable=SC2016
  printf '#!/usr/bin/env bash\ncd / && exec unshare --mount bash -c %q bash "$@"\n' "$hide exec $1 "'"$@"'
}
