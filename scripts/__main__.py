"""Write the files that are generated from the code: `python -m scripts`."""

from scripts import generated

for path, text in generated().items():
    path.write_text(text, encoding="utf-8")
