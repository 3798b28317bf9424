#!/usr/bin/env bash
# Runs the numerical tests on an emulated 64-bit Arm processor, from an x86 machine with Debian 12.
#
#     tests/arm.sh                              the numerical tests
#     tests/arm.sh tests/metrics -k ties        these arguments for pytest instead
#
# It needs qemu-user-static and pip, and no root. Arm's Python and wheels are unpacked once into ARM_HOME;
# delete that folder after a change to constraints.txt. PYTHON names the interpreter whose pip fetches them.
set -euo pipefail
cd "$(dirname "$0")/.."
home=${ARM_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/evalcore-arm}
qemu=$(command -v qemu-aarch64-static) || { echo "Install qemu-user-static first." >&2; exit 1; }

if [ ! -e "$home/ready" ]; then
    # apt works on lists of its own here, so the machine's packages and architectures stay as they are.
    mkdir -p "$home"/apt/{lists,archives}/partial
    touch "$home/apt/status"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1
        -o "Dir::State=$home/apt" -o "Dir::State::status=$home/apt/status"
        -o "Dir::Cache=$home/apt" -o "Dir::Cache::archives=$home/apt/archives")
    "${apt[@]}" update
    "${apt[@]}" install --yes --download-only --no-install-recommends python3.11 libstdc++6 libgomp1
    for package in "$home"/apt/archives/*.deb; do dpkg-deb -x "$package" "$home/root"; done
    "${PYTHON:-python3}" -m pip install --quiet --upgrade --no-compile --target "$home/wheels" \
        --python-version 3.11 --only-binary :all: --constraint constraints.txt \
        --platform manylinux_2_28_aarch64 --platform manylinux_2_27_aarch64 --platform manylinux2014_aarch64 \
        hypothesis numba pandas psutil pyarrow pytest python-calamine safetensors scikit-learn
    touch "$home/ready"
fi

if [ $# = 0 ]; then
    # Tests that start another Python cannot do so under the emulator, and the towers need JAX, which is not fetched.
    set -- tests/metrics tests/scores tests/tasks -k "not (trec_eval or process or stored_ranks or dense or gru or attention or wide-deep)"
fi
PYTHONPATH=$home/wheels NUMBA_CACHE_DIR=$home/numba OPENBLAS_NUM_THREADS=1 \
    exec "$qemu" -cpu neoverse-n1 -L "$home/root" "$home/root/usr/bin/python3.11" -m pytest -p no:cacheprovider "$@"
