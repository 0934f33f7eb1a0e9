"""Write the files that are generated from the code: `python -m scripts`."""

from scripts import GENERATED

for path, source in GENERATED.items():
    path.write_text(source(), encoding="utf-8")
