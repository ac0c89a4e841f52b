# shellcheck shell=bash
# `./dev lint`. Every linter runs, so that one pass shows all there is to mend.

FAILED_LINTERS=

check() {
  say "lint: $1"
  "${@:2}" || FAILED_LINTERS="$FAILED_LINTERS, $1"
}

# Most scripts have no extension, so their first line tells the language.
scripts_in() {
  local file
  git ls-files --cached --others --exclude-standard | while IFS= read -r file; do
    if [[ -f $file ]] && head -n 1 "$file" | grep -qIE "^#(!| shellcheck).*$1"; then echo "$file"; fi
  done
}

on_scripts() {
  scripts_in "$1" | tr '\n' '\0' | xargs -0 "${@:2}"
}

lint_scripts() {
  need_shellcheck
  need_python_linters
  check shellcheck on_scripts bash shellcheck --external-sources
  check ruff on_scripts python "$PYTHON_LINTERS/bin/ruff" check --quiet bench
  check "ruff format" on_scripts python "$PYTHON_LINTERS/bin/ruff" format --check --quiet bench
  check mypy on_scripts python "$PYTHON_LINTERS/bin/mypy" --strict --scripts-are-modules bench
}

lint_web() {
  need_node_modules
  check prettier prettier --log-level warn --config end2end/.prettierrc.json --check '{end2end,public}/**/*.{js,ts}'
  check eslint eslint --config end2end/eslint.config.js --max-warnings 0 '{end2end,public}/**/*.{js,ts}'
  check tsc tsc --project end2end
  check stylelint stylelint --config end2end/.stylelintrc.json --allow-empty-input 'style/*.css'
}

lint_deploy() {
  need_helm
  need_python_linters
  check "helm lint" helm lint --strict --quiet deploy/chart
  check hadolint "$PYTHON_LINTERS/bin/hadolint" deploy/Dockerfile
}

lint_rust() {
  need_rust
  need_leptosfmt
  check rustfmt cargo fmt --all --check
  check leptosfmt leptosfmt --check --quiet app/src
  check clippy env PROBESCOPE_SKIP_WASM=1 cargo clippy --locked --workspace --all-targets -- -D warnings
  check "clippy for wasm" cargo clippy --locked -p app --features hydrate --target "$WASM" -- -D warnings
  check "rustfmt for fuzz/" cargo fmt --manifest-path fuzz/Cargo.toml --check
  check "clippy for fuzz/" cargo clippy --locked --manifest-path fuzz/Cargo.toml --target-dir target/fuzz --examples -- -D warnings
}

lint() {
  lint_scripts
  lint_web
  lint_deploy
  lint_rust
  [[ -z $FAILED_LINTERS ]] || fail "lint failed: ${FAILED_LINTERS#, }"
}
