"""The Python API, beyond the examples in docs/python.md."""

import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import cyclone_py
from tests.support import SPECS, check, cyclone_json

WALLET = SPECS / "wallet.cyc"


def test_the_api_and_the_command_line_agree(capfd):
    assert json.loads(json.dumps(cyclone_py.check(WALLET).to_json())) == cyclone_json(WALLET)
    assert capfd.readouterr() == ("", "")


def test_a_loaded_model_serves_many_questions():
    model = cyclone_py.load(WALLET)
    assert [cyclone_py.check(model, bound=bound).verdict for bound in (2, 4, 2)] == ["none", "found", "none"]
    assert cyclone_py.prove(model).paths[0].length == 3


def test_on_path_gets_each_path_and_the_result_keeps_none():
    seen = []
    result = cyclone_py.check(SPECS / "dice.cyc", on_path=seen.append)
    assert (len(seen), result.count, result.paths) == (4, 4, [])


def test_load_raises_with_every_error():
    with pytest.raises(cyclone_py.SpecError) as raised:
        cyclone_py.load(text="graph G { int x = a; int y = b; }")
    assert [each.message for each in raised.value.diagnostics] == ["unknown name 'a'", "unknown name 'b'"]


@pytest.mark.parametrize("options", [{"engine": "z3"}, {"bound": 0}, {"timeout": -1}, {"limit": 0}, {"expect": "pass"}])
def test_a_bad_option_raises(options):
    with pytest.raises(ValueError, match="must"):
        cyclone_py.check(WALLET, **options)


def test_checks_in_threads_do_not_disturb_each_other():
    files = [SPECS / f"{name}.cyc" for name in ("wallet", "division", "jugs", "greenhouse")] * 2

    def answer(path):
        return str(cyclone_py.check(path, engine="smt"))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answer, files)) == list(map(answer, files))


def test_a_result_can_be_sent_to_another_process():
    result = cyclone_py.check(WALLET)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_a_notebook_shows_a_table_and_a_picture():
    for shown, cell in (
        (cyclone_py.check(WALLET), "<td>buy (price = 5)</td>"),
        (cyclone_py.load(WALLET), "<td>cash</td>"),
    ):
        assert cell in shown._repr_html_() and "<svg" in shown._repr_html_()


@pytest.mark.parametrize("ending", ["}", "} oops"])
def test_a_users_text_stays_text_in_a_notebook(ending):
    result = check(f'start node A {{}} edge {{ A -> A label "<img src=x>" }} goal {{ check for 1 {ending}')
    assert "&lt;img" in result._repr_html_() and "<img" not in result._repr_html_()


@pytest.mark.parametrize(
    "body",
    [
        "int x = 10; real r = 0.1; start node A {} edge { A -> A assign x = x * x, r = r * r; } goal { check for 13 }",
        "int x = 10; int[0,3] y = 0; start node A {} node B {} edge { A -> A loop(13); assign x = x * x; }"
        "edge { A -> B assign y = x; } goal { check for 14 reach (B) }",
        "int x = 10; start node A {} node B {} edge { A -> A loop(13); assign x = x * x; } edge { A -> B }"
        "invariant I { x < 0; } in (B)"
        "goal { check for 14 reach (B) }",
        "start node A {} edge { A -> A select i : int[0,9]; } goal { enumerate for 5000 }",
    ],
)
def test_huge_numbers_can_be_shown_under_the_hosts_limit_on_digits(body):
    limit = sys.get_int_max_str_digits()
    result = check(body, count="enumerate" in body)
    for text in (repr(result), str(result), json.dumps(result.to_json()), result._repr_html_()):
        assert "1" + "0" * 5000 in text
    assert repr(result.paths) and repr(result.fault) and sys.get_int_max_str_digits() == limit > 0


def test_a_model_names_its_machines_nodes_and_variables():
    model = cyclone_py.load(text="graph G { machine P[i : int[1,3]] { bool seen[2] = false; start node A {} } }")
    assert model.nodes == ["P[1].A", "P[2].A", "P[3].A"] and "<td>P[3].seen[2]</td>" in model._repr_html_()
