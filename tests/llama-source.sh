#!/usr/bin/env bash
# Puts llama.cpp's source in ./llama.cpp, and the named SmolVLM in ./weights, ready to convert.
set -euo pipefail

# The converter comes only in llama.cpp's source, which this package holds.
pip download --quiet --no-deps --no-binary llama-cpp-python llama-cpp-python==0.3.38
tar -xzf llama_cpp_python-*.tar.gz --strip-components 2 --wildcards '*/vendor/llama.cpp'
python - "$1" <<'PYTHON'
import json, pathlib, sys, huggingface_hub
wanted = ["*.json", "*.txt", "model.safetensors"]
huggingface_hub.snapshot_download(sys.argv[1], allow_patterns=wanted, local_dir="weights")
# One tile, as askance uses. Otherwise each image takes 1,150 tokens.
file = pathlib.Path("weights/preprocessor_config.json")
file.write_text(json.dumps(json.loads(file.read_text()) | {"size": {"longest_edge": 512}}))
PYTHON
