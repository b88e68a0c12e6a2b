"""What every command does alike: help in sections, and hints at the slips that newcomers make."""

from pathlib import Path
from typing import Any, ClassVar

from typer.core import TyperCommand

from homophily.support.errors import InputError

_FILE_SUFFIXES = (".csv", ".tsv", ".json", ".html", ".xlsx", ".parquet", ".txt", ".nc", ".png", ".pdf")


class Command(TyperCommand):
    """A command of `homophily`."""

    sections: ClassVar[dict[str, str]] = {}
    """The headings of its help, each under the name of the parameter that it starts at."""
    allow_extra_args = True  # They are refused below, with a hint.

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """List the options under their headings."""
        listed: dict[str, list[tuple[str, str]]] = {}
        heading = "Options"
        for parameter in self.get_params(ctx):
            heading = self.sections.get(parameter.name or "", heading)
            if record := parameter.get_help_record(ctx):
                listed.setdefault("Arguments" if parameter.param_type_name == "argument" else heading, []).append(
                    record
                )
        for heading, records in listed.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=24)

    def invoke(self, ctx: Any) -> Any:
        """Run the command, and add a hint to a message that a slip in the options explains."""
        if ctx.args:
            nodes = ", and give a table of people as --nodes FILE" * ("nodes" in ctx.params)
            raise InputError(f"{ctx.args[0]!r} belongs to no option. Repeat an option for each of its values{nodes}.")
        self._check_out(ctx)
        try:
            return super().invoke(ctx)
        except InputError as error:
            if hint := self._hint(ctx, str(error)):
                raise InputError(f"{str(error).rstrip('.')}. {hint}") from None
            raise

    def _check_out(self, ctx: Any) -> None:
        out = Path(ctx.params.get("out") or "")
        takes_folder = any(parameter.name == "out" and parameter.metavar == "DIR" for parameter in self.params)
        if takes_folder and out.suffix.lower() in _FILE_SUFFIXES and not out.expanduser().is_dir():
            raise InputError(
                f"--out takes a folder, and {out} looks like a file. To save one table, use --format csv > FILE."
            )

    def _hint(self, ctx: Any, message: str) -> str:
        for parameter in self.params:
            values = ctx.params.get(parameter.name) if parameter.multiple else None
            for value in (value for value in values or () if isinstance(value, str) and repr(value) in message):
                if "," in value and parameter.name in ("group", "counts", "by", "kind", "divergence", "index", "order"):
                    options = " ".join(f"{parameter.opts[0]} {part.strip()}" for part in value.split(","))
                    return f"For several, repeat the option: {options}"
                if parameter.name == "group" and ctx.params.get("nodes", "") is None:
                    return "If the groups are in a file of their own, give it as --nodes FILE."
        return ""
