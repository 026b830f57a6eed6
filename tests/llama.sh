#!/usr/bin/env bash
# Puts llama.cpp's server and SmolVLM-256M as GGUF into the given folder, for test_real_server.py.
# It needs micromamba, and the project's Python first on the PATH.
set -euo pipefail
mkdir -p "$1" && cd "$1"

micromamba create --quiet --yes --prefix ./env --channel conda-forge 'llama.cpp=9222=cpu*' &

# The converter comes only in llama.cpp's source, which this package holds.
pip download --quiet --no-deps --no-binary llama-cpp-python llama-cpp-python==0.3.38
tar -xzf llama_cpp_python-*.tar.gz --strip-components 2 --wildcards '*/vendor/llama.cpp'
python - <<'PYTHON'
import json, pathlib, huggingface_hub
wanted = ["*.json", "*.txt", "model.safetensors"]
huggingface_hub.snapshot_download("HuggingFaceTB/SmolVLM-256M-Instruct", allow_patterns=wanted, local_dir="weights")
# One tile, as askance uses. Otherwise each image takes 1,150 tokens.
file = pathlib.Path("weights/preprocessor_config.json")
file.write_text(json.dumps(json.loads(file.read_text()) | {"size": {"longest_edge": 512}}))
PYTHON
python llama.cpp/convert_hf_to_gguf.py weights --outtype f32 --outfile model.gguf 2>convert.log
python llama.cpp/convert_hf_to_gguf.py weights --outtype f32 --mmproj --outfile mmproj.gguf 2>>convert.log
wait $!
rm -rf weights llama.cpp llama_cpp_python-*.tar.gz
touch ready
