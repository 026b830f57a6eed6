"""LLaMA-Factory loads and tokenizes the export: read_llama_factory.py EXPORT MODEL."""

import contextlib
import json
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from llamafactory.data import get_dataset, get_template_and_fix_tokenizer
from llamafactory.hparams import get_train_args
from llamafactory.model import load_tokenizer

export, folder = sys.argv[1:]
with tempfile.TemporaryDirectory() as out:
    given = {"model_name_or_path": folder, "template": "qwen2_vl", "stage": "sft", "do_train": True}
    given |= {"dataset_dir": export, "dataset": "askance_train", "eval_dataset": "askance_test"}
    given |= {"output_dir": out, "overwrite_cache": True, "use_cpu": True, "report_to": "none"}
    model, data, training, *_ = get_train_args(given)
    reading = load_tokenizer(model)
    template = get_template_and_fix_tokenizer(reading["tokenizer"], data)
    with contextlib.redirect_stdout(None):  # It prints whole examples.
        loaded = get_dataset(template, model, data, training, "sft", **reading)

rows = json.loads(Path(export, "train.json").read_bytes())
for row, read in zip(rows, loaded["train_dataset"], strict=True):
    taught = reading["tokenizer"].decode([token for token in read["labels"] if token >= 0])
    assert taught.startswith(row["conversations"][1]["value"]), taught
    assert reading["processor"].image_token_id in read["input_ids"]
assert len(loaded["eval_dataset"])
print(f"llamafactory {version('llamafactory')}: {len(rows)} rows")
