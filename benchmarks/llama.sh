#!/usr/bin/env bash
# Builds llama.cpp's server for this very processor, and converts SmolVLM-500M, into the given folder.
# It needs cmake, a C++ compiler, and the project's Python first on the PATH.
set -euo pipefail
fetch=$(cd "$(dirname "$0")" && pwd)/../tests/llama-source.sh
mkdir -p "$1" && cd "$1"
"$fetch" HuggingFaceTB/SmolVLM-500M-Instruct
for type in bf16 f16 q8_0; do
    python llama.cpp/convert_hf_to_gguf.py weights --outtype $type --outfile $type.gguf 2>convert.log
    python llama.cpp/convert_hf_to_gguf.py weights --outtype $type --mmproj --outfile $type-mmproj.gguf 2>convert.log
done
cmake -S llama.cpp -B build -DCMAKE_BUILD_TYPE=Release -DGGML_NATIVE=ON -DBUILD_SHARED_LIBS=OFF \
    -DLLAMA_BUILD_TESTS=OFF -DLLAMA_BUILD_EXAMPLES=OFF -DLLAMA_OPENSSL=OFF -DLLAMA_BUILD_UI=OFF \
    -DLLAMA_USE_PREBUILT_UI=OFF >build.log
cmake --build build --target llama-server --parallel "$(getconf _NPROCESSORS_ONLN)" >>build.log
cp build/bin/llama-server .
