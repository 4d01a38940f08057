"""What the stream answers to each kind of message, without a broker."""

import json

import pytest
from google.pubsub_v1 import PubsubMessage
from hypothesis import given, settings
from hypothesis import strategies as st

import molecules
from molecules.inference.outcomes import warm_up
from molecules.inference.streaming.answers import answer
from tests.patterns.support import close_to
from tests.support import json_lines, sample_records, sd_record

ETHANOL = sd_record("CCO", "ethanol")
ACETATE = sd_record("CC(=O)[O-]", "acetate")


@pytest.fixture(scope="module")
def model(counts_model):
    return molecules.load(counts_model)


def answers(model, *texts, **attributes):
    data = [text.encode() if isinstance(text, str) else text for text in texts]
    messages = [
        PubsubMessage(data=own, message_id=str(number), attributes=attributes)
        for number, own in enumerate(data, 1)
    ]
    parts = list(answer(model, messages))
    return (
        [json.loads(text) for part in parts for text in part.predictions],
        [json.loads(text) for part in parts for text in part.rejections],
    )


def test_every_form_of_a_molecule_gets_one_prediction(model):
    forms = [
        "CCO",
        "\ufeffOCC ethanol\r\n",
        ETHANOL,
        ETHANOL.removesuffix("$$$$\n").rstrip(),
        ETHANOL.replace("\n", "\r\n"),
        sd_record("CCO", v3000=True) * 2,
        "CCO\tV2000\nCCO\tV3000\n",
    ]
    results, rejections = answers(model, *forms)
    assert not rejections
    assert [result["id"] for result in results] == [
        *("message 1:1", "ethanol", "ethanol", "ethanol", "ethanol"),
        *("message 6:1", "message 6:2", "V2000", "V3000"),
    ]
    values = [result["predictions"][0] for result in results]
    assert values == pytest.approx(values[:1] * 9, rel=1e-5)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (" \n", "holds no molecule"),
        (b"\x1f\x8b\x08\xff", "neither a molfile nor UTF-8"),
        ("C\n" * 10_001, "over the limit of 10,000 molecules"),
        ("C " + "\x01" * 2_000_000, "the id is over the limit"),
        ('{"smiles": "CCO"}', "SMILES"),
        (ACETATE[: ACETATE.index("M  CHG")], "cut off"),
    ],
    ids=range(6),
)
def test_a_bad_message_has_a_reason_and_harms_no_other(model, bad, reason):
    results, (rejection,) = answers(model, ETHANOL, bad, ETHANOL, "CCO ethanol")
    assert [result["id"] for result in results] == ["ethanol"] * 3
    assert rejection["file"] == "message 2"
    assert reason in rejection["reason"]


@pytest.mark.parametrize(
    ("stated", "positions"), [("40,7", [40, 7]), ("40", [1, 2]), ("a,b", [1, 2]), ("²,³", [1, 2])]
)
def test_attributes_say_where_molecules_came_from(model, stated, positions):
    _, rejections = answers(model, "C1\nC2", file="a.smi", positions=stated)
    assert [own["id"] for own in rejections] == [f"a.smi:{at}" for at in positions]


def test_a_molecule_that_makes_the_model_raise_is_rejected_alone(model, monkeypatch):
    predict_block = model.predict_block

    def choking(records, id_name):
        if "poison" in records.titles():
            raise ValueError
        return predict_block(records, id_name)

    monkeypatch.setattr(model, "predict_block", choking)
    results, rejections = answers(model, "C a", "CC b", "CCC poison", "CCCC c", "CCCCC d")
    assert [result["id"] for result in results] == list("abcd")
    assert [own["position"] for own in rejections] == [1]


def test_a_geometry_model_takes_3d_records_and_rejects_the_rest(geometry_work):
    model = molecules.load(geometry_work)
    warm_up(model)
    results, rejections = answers(model, *sample_records(20), ETHANOL, "CCO")
    batch = json_lines(geometry_work / "predictions")
    assert results == close_to(sorted(batch, key=lambda result: result["id"])[:20])
    assert ["3D" in own["reason"] for own in rejections] == [True, True]


MESSAGES = st.one_of(
    st.binary(max_size=30),
    st.text("CNO()=1 \t\n$", max_size=20),
    st.integers(0, len(ACETATE)).map(lambda end: ACETATE[:end]),
    st.integers(0, len(ACETATE)).map(lambda start: ACETATE[start:] + ETHANOL),
)


@settings(max_examples=60)
@given(st.lists(MESSAGES, min_size=1, max_size=6))
def test_a_message_is_answered_the_same_in_any_company(model, texts):
    def summary(*some):
        results, rejections = answers(model, *some, file="any")
        assert all("cannot take" not in own["reason"] for own in rejections)
        return [(own["id"], round(own["predictions"][0])) for own in results] + [
            (own.get("id"), own["reason"]) for own in rejections
        ]

    alone = [summary(text) for text in texts]
    assert all(alone)
    assert sorted(map(repr, summary(*texts))) == sorted(repr(one) for own in alone for one in own)
