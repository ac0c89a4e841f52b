# shellcheck shell=bash
# `./dev fuzz`: libFuzzer on the stable toolchain. health/ has no unsafe code, so it needs no sanitizer.

FUZZ_FLAGS="--cfg fuzzing -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4
  -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table
  -Cllvm-args=-sanitizer-coverage-trace-compares"

fuzz() {
  local seconds=${1:-60} out=$ROOT/target/fuzz failed='' host source name
  [[ -z ${2:-} || -f fuzz/examples/$2.rs ]] || fail "there is no target named $2 in fuzz/examples"
  need_rust
  has c++ || fail "libFuzzer is built with a C++ compiler: install one, and run this again"
  host=$(rustc --print host-tuple)
  # With --target the flags stay off build scripts, which are not linked with libFuzzer.
  RUSTFLAGS=${FUZZ_FLAGS//$'\n'/} cargo build --locked --manifest-path fuzz/Cargo.toml --examples --features run \
    --target "$host" --target-dir "$out"
  for source in fuzz/examples/${2:-*}.rs; do
    name=$(basename "$source" .rs)
    mkdir -p "$out/corpus/$name"
    say "fuzzing $name for $seconds s"
    "$out/$host/debug/examples/$name" "$out/corpus/$name" -dict=fuzz/words.dict -max_total_time="$seconds" \
      -max_len=2048 -timeout=5 -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix="$out/$name-" ||
      failed="$failed, $name"
  done
  [[ -z $failed ]] || fail "fuzzing failed: ${failed#, }"
}
