#!/usr/bin/env bash
# Puts llama.cpp's server and SmolVLM-256M as GGUF into the given folder, for test_real_server.py.
# It needs micromamba, and the project's Python first on the PATH.
set -euo pipefail
fetch=$(cd "$(dirname "$0")" && pwd)/llama-source.sh
mkdir -p "$1" && cd "$1"

micromamba create --quiet --yes --prefix ./env --channel conda-forge 'llama.cpp=9222=cpu*' &

"$fetch" HuggingFaceTB/SmolVLM-256M-Instruct
python llama.cpp/convert_hf_to_gguf.py weights --outtype f32 --outfile model.gguf 2>convert.log
python llama.cpp/convert_hf_to_gguf.py weights --outtype f32 --mmproj --outfile mmproj.gguf 2>>convert.log
wait $!
rm -rf weights llama.cpp llama_cpp_python-*.tar.gz
touch ready
