"""The same loop on measured facts, with answers that programs compute from them."""
