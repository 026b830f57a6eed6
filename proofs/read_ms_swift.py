"""ms-swift loads and encodes the export: read_ms_swift.py EXPORT MODEL."""

import sys
from pathlib import Path

import swift

export, folder = sys.argv[1:]
processor = swift.get_processor(folder, model_type="qwen2_5_vl")
template = swift.get_template(processor, template_type="qwen2_5_vl")
template.set_mode("train")
for split in ("train", "test"):
    file = Path(export, f"{split}.jsonl")
    rows, _ = swift.load_dataset([str(file)], strict=True)
    assert len(rows) == len(file.read_bytes().splitlines())
    for row in rows:
        read = template.encode(row)
        taught = template.tokenizer.decode([token for token in read["labels"] if token >= 0])
        assert taught.startswith(row["messages"][1]["content"]) and len(read["image_grid_thw"]) == 1
    print(f"ms-swift {swift.__version__}: {len(rows)} {split} rows")
