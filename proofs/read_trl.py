"""TRL's SFTTrainer takes a step on the export, from the merged model: read_trl.py EXPORT MODEL."""

import math
import sys
import tempfile

import datasets
import peft
import trl

export, model = sys.argv[1:]
rows = datasets.load_dataset(export)
with tempfile.TemporaryDirectory() as out:
    settings = trl.SFTConfig(
        out, max_steps=1, max_length=None, per_device_train_batch_size=2, use_cpu=True, report_to=[]
    )
    adapter = peft.LoraConfig(target_modules=r".*text_model.*\.q_proj")
    trainer = trl.SFTTrainer(model, settings, train_dataset=rows["train"], peft_config=adapter)
    batch = trainer.data_collator([rows["train"][0]])
    taught = trainer.processing_class.decode(batch["labels"][batch["labels"] >= 0])
    assert rows["train"][0]["completion"][0]["content"] in taught and "?" not in taught, taught
    assert batch["pixel_values"].shape[:2] == (1, 1), "the pixel budget of one tile was lost"
    loss = trainer.train().training_loss
assert math.isfinite(loss) and loss > 0 and len(rows["test"])
print(f"trl {trl.__version__}: {len(rows['train'])} rows, loss {loss:.2f} on {taught!r}")
