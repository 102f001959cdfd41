"""The type of the options that take dollars or seconds."""

import math
from typing import Any

import click


class Amount(click.FloatRange):
    """NaN passes every range check, and is a limit that would never be reached."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(amount := super().convert(value, param, ctx)):
            self.fail("nan is not an amount. Give a number, such as 2.50.", param, ctx)
        return amount
