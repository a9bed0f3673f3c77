"""Tables as the `summary` of a result shows them."""

import pandas as pd


def as_text(table: pd.DataFrame) -> str:
    return str(table.to_string(index=False, float_format="{:.5g}".format, na_rep="-"))
