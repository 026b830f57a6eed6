"""What users point askance at: tables, layouts and benchmarks, as rows and image files."""
