from html.parser import HTMLParser

import networkx as nx
import pytest

import causalanm as ca

HOSTILE = ["<script>alert(1)</script>", '"><img src=//x onerror=y>', "{{ 7*7 }} &amp; $a$ \u202e"]
QUICK = {"n_resamples": 99, "rng": 7}
X, Y, Z = HOSTILE
DAG = nx.DiGraph([(X, Y), (Y, Z)])
RESULTS = {
    "verification": lambda d: ca.verify_dag(d, DAG, **QUICK),
    "diagnosis": lambda d: ca.verify_dag(d, [(X, Y), (X, Z)], **QUICK).diagnose(),
    "structure": lambda d: ca.check_structure(d, DAG, **QUICK),
    "ranking": lambda d: ca.rank_dags(d, [DAG, DAG.reverse()], **QUICK),
    "discovery": lambda d: ca.discover(d, verify=False, **QUICK),
    "orientation": lambda d: ca.orient(d[X], d[Y], **QUICK),
    "effect": lambda d: ca.estimate_effect(d, DAG, X, Z, **QUICK),
    "independence": lambda d: ca.independence_test(d, **QUICK),
    "subsets": lambda d: ca.dependent_subsets(d, **QUICK),
    "conditional": lambda d: ca.conditional_independence_test(d, X, Z, [Y], **QUICK),
    "measures": lambda d: ca.dependence_measures(d, rng=7),
}
TAGS = "html head meta link title style body h1 h2 div p a ul li figure figcaption img"
TAGS += " table thead tbody tr th td"


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("kind", RESULTS)
def test_every_result_is_one_page_on_which_names_stay_text(kind, chain):
    result = RESULTS[kind](chain.set_axis(HOSTILE, axis="columns"))
    page = Parsed(result.to_html())
    for parsed in (page, Parsed(result._repr_html_())):
        assert set(parsed.tags) <= set(TAGS.split())
        assert all(
            v.startswith(("data:", "#")) for k, v in parsed.attributes if k in ("src", "href")
        )
        assert not any(name.startswith("on") for name, _ in parsed.attributes)
        assert "\u202e" not in parsed.text
    assert X in page.text
    assert f"causalanm {ca.__version__}" in page.text
    assert ("the random seed 7" in page.text) == (kind != "measures")


def test_a_page_has_the_verdict_first_and_then_all_its_parts(chain):
    chain.loc[:4, "c"] = None
    result = ca.verify_dag(chain, "a -> b -> c", missing="drop", **QUICK)
    page = Parsed(result.to_html())
    parts = [result.headline, "Edges", "a -> b", "Fitted curves", "195 of 200 rows", "Methods"]
    assert all(part in page.text for part in parts)
    assert page.text.index(result.headline) < page.text.index("DAG: a -> b")
    assert page.tags.count("img") == 3
    assert "195 of 200 rows" in result.diagnose().to_html()


def test_the_seed_on_a_page_repeats_the_result(chain):
    first = ca.verify_dag(chain, "a -> b -> c", n_resamples=99)
    assert (
        ca.verify_dag(chain, "a -> b -> c", n_resamples=99, rng=first.seed).to_dict()
        == first.to_dict()
    )
