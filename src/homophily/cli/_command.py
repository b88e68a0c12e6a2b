"""What every command does alike: help in sections, care of its folder, and hints at newcomers' slips."""

from contextlib import AbstractContextManager, nullcontext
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

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse an option that takes one value and is given several, of which the parser would keep only the last."""
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for parameter in self.params:
            is_switch = getattr(parameter, "is_flag", False) and not parameter.secondary_opts
            if given.count(parameter) > 1 and not (parameter.multiple or is_switch):
                names = " or ".join([parameter.opts[0], *parameter.secondary_opts])
                raise InputError(f"{names} is given {given.count(parameter)} times, but takes one value.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """Run the command, and add a hint to a message that a slip in the options explains."""
        if ctx.args:
            nodes = ", and give a table of people as --nodes FILE" * ("nodes" in ctx.params)
            raise InputError(f"{ctx.args[0]!r} belongs to no option. Repeat an option for each of its values{nodes}.")
        try:
            with self._claim(ctx):
                return super().invoke(ctx)
        except InputError as error:
            if hint := self._hint(ctx, str(error)):
                raise InputError(f"{str(error).rstrip('.')}. {hint}") from None
            raise

    def _claim(self, ctx: Any) -> AbstractContextManager[None]:
        takes_folder = any(parameter.name == "out" and parameter.metavar == "DIR" for parameter in self.params)
        if not takes_folder or ctx.params["out"] is None:
            return nullcontext()
        out = Path(ctx.params["out"])
        if out.suffix.lower() in _FILE_SUFFIXES and not out.expanduser().is_dir():
            raise InputError(
                f"--out takes a folder, and {out} looks like a file. To save one table, use --format csv > FILE."
            )
        from homophily.cli._outputs import claim_out

        return claim_out(self.name or "", ctx.params)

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
