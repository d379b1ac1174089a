"""The flags that narrow an analyst's figures. `Filters.parse` checks their values."""

from typing import Annotated

from typer import Option

Start = Annotated[str | None, Option(metavar="DATE", help="The first day, as in 2026-03-01 (UTC).")]
End = Annotated[str | None, Option(metavar="DATE", help="The last day.")]
Source = Annotated[str | None, Option(metavar="NAME", help="Only this source.")]
Category = Annotated[str | None, Option(metavar="LABEL", help="Only this category.")]
Product = Annotated[str | None, Option(metavar="LABEL", help="Only this product.")]
Topic = Annotated[str | None, Option(metavar="NAME", help="Only this topic.")]
Distinct = Annotated[bool, Option("--distinct", help="Count reposts and copies once a day.")]
