"""Section 3.4: dual-format fine-tuning."""
