#!/usr/bin/env bash
# Puts the native library into a folder of the jar. Maven runs it.
#
#   build.sh FOLDER                        builds it for this machine
#   SNOWMINT_PORTABLE=1 build.sh FOLDER    for Linux on x86-64 and AArch64, from glibc 2.17 on
#   SNOWMINT_NATIVE=FILE build.sh FOLDER   takes one that is built already
set -euo pipefail
folder=$1
cd "$(dirname "$0")/../../.."
target=${CARGO_TARGET_DIR:-$PWD/target}
# Names of functions would be a quarter of the jar.
build=(--release --locked --package snowmint-java --config 'profile.release.package.snowmint-java.strip=true')

add() {
    mkdir -p "$folder/$1"
    cp "$2" "$folder/$1/"
}

rm -rf "$folder"
if [[ -n ${SNOWMINT_PORTABLE:-} ]]; then
    for processor in x86_64 aarch64; do
        cargo zigbuild "${build[@]}" --target "$processor-unknown-linux-gnu.2.17"
        add "linux-$processor" "$target/$processor-unknown-linux-gnu/release/libsnowmint_java.so"
    done
    exit
fi

case $(uname -s) in
Darwin) system=mac file=libsnowmint_java.dylib ;;
MINGW* | MSYS*) system=windows file=snowmint_java.dll ;;
*) system=$(uname -s | tr '[:upper:]' '[:lower:]') file=libsnowmint_java.so ;;
esac
[[ -n ${SNOWMINT_NATIVE:-} ]] || cargo build "${build[@]}"
add "$system-$(uname -m | sed 's/arm64/aarch64/; s/amd64/x86_64/')" "${SNOWMINT_NATIVE:-$target/release/$file}"
