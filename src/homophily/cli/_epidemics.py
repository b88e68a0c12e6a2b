"""The epidemics of `homophily percolation`: which one the options ask for, and its tables."""

from typing import TYPE_CHECKING, Any

from homophily.cli._clique_options import read_list
from homophily.support.errors import InputError
from homophily.support.feedback import note

if TYPE_CHECKING:
    import pandas as pd

    from homophily.cliques.model import CliqueModel

_VACCINE = ("coverage", "vaccinated", "efficacy", "remaining")
_COURSE = ("infectious_period", "latent_period", "periods", "seeds", "seed_group", "start")


def asked_for(options: dict[str, Any]) -> str | None:
    """`strategies`, a table of `outbreak`, `epidemic`, or None for plain percolation."""
    if options["doses"]:
        if any(options[name] is not None for name in ("coverage", "vaccinated", "show", "large")):
            raise InputError(
                "--doses compares whom to vaccinate. It takes no --coverage, --vaccinated, --show or --large."
            )
        return "strategies"
    if options["show"] or options["layout"] == "contacts" or _given(options, *_COURSE, "large"):
        return str(options["show"] or "outbreak")
    return "epidemic" if _given(options, "transmissibility", *_VACCINE) else None


def tables(kind: str, network: Any, model: CliqueModel | None, options: dict[str, Any]) -> list[pd.DataFrame]:
    """The table to print, and after it any that only the report needs."""
    from homophily.percolation.hosts import Hosts

    vaccine = {name: options[name] for name in _VACCINE}
    for name in _given(options, "coverage", "efficacy", "remaining"):
        vaccine[name] = read_list(options[name], f"--{name}")
    if isinstance(vaccine["coverage"], list):
        if len(vaccine["coverage"]) != 1:
            raise InputError("--coverage takes one share, or a label before each, as in old=0.9,young=0.3.")
        [vaccine["coverage"]] = vaccine["coverage"]
    hosts = None if network is None else Hosts.read(network, options["group"])
    running = {"draws": options["draws"], "rng": options["seed"]}
    if kind == "epidemic":
        if options["efficacy"] and not _given(options, "coverage", "vaccinated"):
            note("Without --coverage nobody is vaccinated, and --efficacy enters only the herd immunity.")
            vaccine["coverage"] = 0
        simulated = None if hosts is None else _epidemic(hosts, options["transmissibility"], vaccine, running)
        theory = None if model is None else _epidemic(model, options["transmissibility"], vaccine, {})
        return [side_by_side(simulated, theory)]
    if hosts is None or model is not None or options["transmissibility"] is None:
        raise InputError(
            "--show and --doses need a NETWORK and --transmissibility, and no model. `homophily generate` draws a "
            "network from one."
        )
    if kind != "strategies":
        return _outbreak(kind, hosts, vaccine, options)
    from homophily.percolation.vaccination_strategies import vaccination_strategies

    more = _given(vaccine, "efficacy", "remaining") | _given(options, "doses", *_COURSE) | running
    return [vaccination_strategies(hosts, options["transmissibility"], **more)]


def side_by_side(simulated: dict[str, Any] | None, theory: dict[str, Any] | None) -> pd.DataFrame:
    """One row, or with both a column `source` and the simulation first."""
    import pandas as pd

    if simulated is None or theory is None:
        return pd.DataFrame([simulated or theory])
    return pd.DataFrame([{"source": "simulation"} | simulated, {"source": "theory"} | theory])


def _given(options: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: options[name] for name in names if options[name] is not None}


def _epidemic(
    source: Any, transmissibility: float | None, vaccine: dict[str, Any], running: dict[str, Any]
) -> dict[str, Any]:
    from homophily.percolation import epidemics

    # Here --draws counts simulations of the final size. The other numbers need thousands, and each is far quicker.
    seeded = {"rng": running.get("rng")}
    row = {"critical_transmissibility": epidemics.critical_transmissibility(source, **vaccine, **seeded)}
    if transmissibility is None:
        return row
    sizes = epidemics.final_size(source, transmissibility, **vaccine, **running)
    row["reproduction_number"] = epidemics.reproduction_number(source, transmissibility, **vaccine, **seeded)
    row["infected"], sizes = sizes["infected"].iloc[-1], sizes.iloc[:-1]
    by_status = (sizes["status"] == "vaccinated").any()
    for key in ["status"] * bool(by_status) + ["group"] * (not by_status or vaccine["coverage"] is not None):
        for label, rows in sizes.groupby(key, sort=False):
            cases = (rows["infected"] * rows["share"]).sum()
            row[f"infected_{label}"] = cases / (rows["share"].sum() or float("nan"))
    if working := _given(vaccine, "efficacy", "remaining"):
        who = {} if running else _whom_a_model_vaccinates(source, vaccine)
        row["herd_immunity"] = epidemics.herd_immunity(source, transmissibility, **working, **who, **seeded)
    return row


def _whom_a_model_vaccinates(model: CliqueModel, vaccine: dict[str, Any]) -> dict[str, Any]:
    """Its groups are the statuses where the options say so. Otherwise people of all groups are vaccinated at random."""
    from homophily.percolation.epidemics import can_be_statuses

    if vaccine["coverage"] is None and can_be_statuses(model) and len(vaccine["vaccinated"] or ()) < 2:
        return {"vaccinated": vaccine["vaccinated"]}
    return {"among": list(model.groups)}


def _outbreak(kind: str, hosts: Any, vaccine: dict[str, Any], options: dict[str, Any]) -> list[pd.DataFrame]:
    from homophily.percolation.on_network import read_draws, seed_of
    from homophily.percolation.outbreak import TIMES, Outbreaks
    from homophily.percolation.runs import RUNS, Runs
    from homophily.percolation.vaccines import Vaccine

    read = Vaccine.read(hosts.labels, **vaccine)
    runs = Runs.read(hosts, options["transmissibility"], read.factors, **_given(options, *_COURSE))
    draws, seed = read_draws(options["draws"], RUNS), seed_of(options["seed"])
    outbreaks = Outbreaks.simulate(runs, read, options["large"], draws, seed)
    makers = {"outbreak": outbreaks.summary, "runs": outbreaks.table, "course": lambda: outbreaks.course(TIMES)}
    others = ["outbreak", "course"][: 1 + bool(outbreaks.is_large.any())] if options["out"] else []
    return [makers[name]() for name in dict.fromkeys([kind, *others])]
