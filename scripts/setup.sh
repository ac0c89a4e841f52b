# shellcheck shell=bash
# Finds or installs the tools. Like the rest of `dev`, it keeps to bash 3.2, which macOS has.

CACHE=$HOME/.cache/probescope
PYTHON_LINTERS=$CACHE/python-linters
WASM=wasm32-unknown-unknown
OLDEST_RUST=95
# conda-forge has no wasm target for 1.95.
CONDA_RUST=1.96.0
LEPTOSFMT_VERSION=0.1.33

say() { echo "dev: $*" >&2; }
fail() { say "$*" && exit 1; }
has() { command -v "$1" >/dev/null; }
in_ci() { [[ ${CI:-} == true ]]; }
can_apt() { [[ $EUID == 0 ]] && has apt-get; }

apt_install() {
  can_apt || return
  say "installing $* with apt"
  apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

rust_is_recent() {
  has cargo && [[ $(rustc --version | cut -d. -f2) -ge $OLDEST_RUST ]]
}

rust_has_wasm() {
  rust_is_recent && [[ -d $(rustc --print target-libdir --target $WASM) ]]
}

# Puts a toolchain on PATH. Returns 1 if the best to be had lacks the wasm target.
use_rust() {
  local own=$CACHE/rust-$CONDA_RUST
  rust_has_wasm && return
  if [[ ! -d $own/lib/rustlib/$WASM ]]; then
    if rust_is_recent && has rustup; then
      say "adding the $WASM target with rustup"
      rustup target add $WASM && rust_has_wasm && return
      say "rustup could not add it"
    fi
    if has micromamba; then
      say "installing Rust $CONDA_RUST and its wasm target in $own with micromamba"
      micromamba create -y -q -p "$own" -c conda-forge "rust=$CONDA_RUST" "rust-std-$WASM=$CONDA_RUST" >&2
    fi
  fi
  if [[ -d $own/lib/rustlib/$WASM ]]; then
    say "using the Rust in $own"
    export PATH=$own/bin:$PATH
    return
  fi
  rust_is_recent || fail "Rust 1.$OLDEST_RUST or later is needed: install rustup or micromamba, and run this again"
  return 1
}

need_rust() {
  use_rust || fail "the $WASM target is needed: install rustup or micromamba, and run this again"
}

# Another version may format differently, so one that is on PATH is not used.
need_leptosfmt() {
  local own=$CACHE/leptosfmt-$LEPTOSFMT_VERSION
  if [[ ! -x $own/bin/leptosfmt ]]; then
    say "installing leptosfmt $LEPTOSFMT_VERSION in $own with cargo"
    cargo install --quiet --locked --debug --root "$own" "leptosfmt@$LEPTOSFMT_VERSION"
  fi
  export PATH=$own/bin:$PATH
}

need_node_modules() {
  if ! has npm; then
    if [[ ! -x $CACHE/node/bin/npm ]]; then
      has micromamba || fail "Node.js 20 or later is needed: install it, and run this again"
      say "installing Node.js in $CACHE/node with micromamba"
      micromamba create -y -q -p "$CACHE/node" -c conda-forge 'nodejs>=20'
    fi
    export PATH=$CACHE/node/bin:$PATH
  fi
  local installed=end2end/node_modules/.installed-lock.json
  if ! cmp -s end2end/package-lock.json $installed; then
    say "installing the npm packages of end2end/"
    (cd end2end && npm ci --no-audit --no-fund --loglevel error)
    cp end2end/package-lock.json $installed
  fi
  export PATH=$ROOT/end2end/node_modules/.bin:$PATH
}

# Playwright's configuration reads CHROMIUM, then looks on PATH, then takes Playwright's own.
need_chromium() {
  if [[ -n ${CHROMIUM:-} ]] || has chromium-headless-shell; then return; fi
  if apt_install chromium-headless-shell fonts-liberation; then return; fi
  if has chromium || has chromium-browser; then return; fi
  say "installing Playwright's own Chromium"
  playwright install chromium
}

# Takes a program and its conda-forge package, and installs that in $CACHE/PROGRAM unless the program is on PATH.
need_from_conda() {
  has "$1" || install_from_conda "$@"
}

# Into the cache, whatever is on PATH. A third argument names the folder there.
install_from_conda() {
  local folder=$CACHE/${3:-$1}
  [[ ! -x $folder/bin/$1 ]] || return 0
  has micromamba || fail "$1 is needed: install micromamba, and run this again"
  say "installing $1 in $folder with micromamba"
  micromamba create -y -q -p "$folder" -c conda-forge "$2"
}

# The end-to-end tests run these real servers in pods.
need_servers() {
  local folder=$CACHE/servers
  [[ ! -x $folder/bin/gunicorn ]] || return 0
  say "installing nginx, Redis, gunicorn and gRPC in $folder with micromamba"
  micromamba create -y -q -p "$folder" -c conda-forge nginx redis-server gunicorn grpcio python=3.12
}

# The end-to-end tests build exported patches with it.
need_kustomize() { need_from_conda kustomize 'kustomize>=5'; }

need_helm() {
  need_from_conda helm 'kubernetes-helm>=4,<5'
  export PATH=$PATH:$CACHE/helm/bin
}

need_renderers() {
  need_kustomize
  export PATH=$PATH:$CACHE/kustomize/bin
  need_helm
}

# The end-to-end tests deploy with these two, whatever version is on PATH.
need_both_helms() {
  install_from_conda helm 'kubernetes-helm>=4,<5'
  install_from_conda helm 'kubernetes-helm>=3.19,<4' helm3
}

need_bench_tools() {
  local view=$CACHE/kube-web-view
  "$ROOT/end2end/cluster/cluster" install
  [[ -n ${CHROMIUM:-} ]] || has chromium || has chromium-browser || apt_install chromium || fail "Chromium is needed"
  install_from_conda k9s k9s=0.50.18
  if [[ ! -x $view/bin/kube-web-view ]]; then
    say "installing kube-web-view in $view"
    python3 -m venv --clear "$view"
    "$view/bin/pip" install --quiet --disable-pip-version-check kube-web-view==21.2.0 'markupsafe<2.1'
  fi
}

# Unpacked, not installed: Debian's package would start a service on every interface.
need_prometheus() {
  local own=$CACHE/prometheus
  if has prometheus && has promtool || [[ -x $own/usr/bin/promtool ]]; then return; fi
  can_apt || fail "prometheus and promtool are needed: install them, and run this again"
  say "unpacking Debian's prometheus in $own"
  mkdir -p "$own"
  apt-get update -qq
  # Later releases keep promtool in a package of its own.
  (cd "$own" && apt-get download -qq prometheus && { apt-get download -qq promtool 2>/dev/null || true; })
  for package in "$own"/*.deb; do dpkg-deb --extract "$package" "$own" && rm "$package"; done
}

# The end-to-end tests sign in through it.
need_oauth2_proxy() { need_from_conda oauth2-proxy 'oauth2-proxy>=7.6'; }

need_shellcheck() {
  has shellcheck || apt_install shellcheck || fail "shellcheck is needed: install it, and run this again"
}

need_python_linters() {
  local venv=$PYTHON_LINTERS wanted=scripts/requirements.txt
  if ! cmp -s $wanted "$venv/requirements.txt"; then
    say "installing ruff, mypy and hadolint in $venv"
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement $wanted
    cp $wanted "$venv/requirements.txt"
  fi
}
