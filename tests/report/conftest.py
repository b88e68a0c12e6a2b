import base64
import io
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import homophily as hp
from homophily.inference.reporting import write_fit


class Report(HTMLParser):
    """A page as its reader gets it: text by section, pictures by name, and downloads."""

    def __init__(self, path):
        super().__init__()
        self.html, self.tags, self.sections, self.files, self.pictures = path.read_text("utf-8"), set(), {}, {}, {}
        self._section = "header"
        self.feed(self.html)
        self.sections = {name: " ".join(text.split()) for name, text in self.sections.items()}

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self._section = attributes.get("id", self._section)
        if "download" in attributes:
            self.files[attributes["download"]] = base64.b64decode(attributes["href"].partition(",")[2])
        if tag == "img":
            drawing = ElementTree.fromstring(base64.b64decode(attributes["src"].partition(",")[2]))
            texts = drawing.iter("{http://www.w3.org/2000/svg}text")
            self.pictures[attributes["alt"]] = ["".join(text.itertext()).strip() for text in texts]

    def handle_data(self, data):
        self.sections[self._section] = self.sections.get(self._section, "") + data

    def table(self, name):
        return pd.read_csv(io.BytesIO(self.files[name]))

    def flagged(self):
        return re.findall(r'<li class="grave"><strong>(.*?)</strong>', self.html)


@pytest.fixture(scope="session")
def read():
    return Report


@pytest.fixture(scope="session")
def fit_folder(fit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    write_fit(fit, folder)
    return folder


@pytest.fixture(scope="session")
def labels():
    return ["<script>alert(1)</script>", "=1+1", "$x_$", 'a"b', "_low", "東京", "NA"]


@pytest.fixture(scope="session")
def network_files(tmp_path_factory, labels):
    """Ties that favour one's own team, among people in four towns. The column `<b>&$` has awkward labels."""
    folder, rng, size = tmp_path_factory.mktemp("network"), np.random.default_rng(0), 140
    team = rng.integers(0, 2, size)
    one, other = np.triu_indices(size, 1)
    tied = rng.random(len(one)) < np.where(team[one] == team[other], 0.2, 0.03)
    town = rng.integers(0, 4, size)
    nodes = {"id": range(size), "team": np.array(["red", "blue"])[team], "town": [f"t{n}" for n in town]}
    nodes |= {"coast": np.where(town < 2, "east", "west"), "age": rng.integers(20, 60, size)}
    pd.DataFrame({**nodes, "<b>&$": rng.choice(labels, size)}).to_csv(folder / "nodes.csv", index=False)
    pd.DataFrame({"a": one[tied], "b": other[tied]}).to_csv(folder / "edges.csv", index=False)
    return folder / "edges.csv", "--nodes", folder / "nodes.csv"


@pytest.fixture(scope="session")
def tiny_fit(society):
    """Three regions, too few for any model."""
    kept = society.regions.iloc[:3, 0]
    sci = society.sci[society.sci.iloc[:, 0].isin(kept) & society.sci.iloc[:, 1].isin(kept)]
    people = society.population[society.population.iloc[:, 0].isin(kept)]
    return hp.infer(sci, people, society.regions.iloc[:3], group="group", rng=0)
