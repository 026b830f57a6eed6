"""`datasets` opens the Parquet export and its card: read_datasets.py EXPORT."""

import sys

import datasets
from PIL import Image

rows = datasets.load_dataset(sys.argv[1])
assert set(rows) == {"train", "test"}
for row in (*rows["train"], *rows["test"]):
    assert isinstance(row["image"], Image.Image) and row["question"] and row["answer"]
print(f"datasets {datasets.__version__}: {rows.num_rows}")
