"""A Figure that saves itself fit for print, and shows itself in a notebook."""

import io
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure


class Printable(Figure):
    def savefig(self, fname: Any, **options: Any) -> None:
        # Publishers refuse the Type 3 fonts that matplotlib embeds by default.
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            options.setdefault("dpi", 300)
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        """A notebook shows a plain Figure only once pyplot has been used."""
        self.savefig(image := io.BytesIO(), format="png", dpi=130)
        return image.getvalue()
