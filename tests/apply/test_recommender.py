import random
from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy.optimize import nnls

import basketry as bk
from tests.conftest import edge_case, letter_baskets

SHOP = [["tea", "jam"]] * 4 + [["bread"]] * 5 + [["bread", "milk"]] * 2


def random_baskets(seed, size=60):
    rng = random.Random(seed)
    return [rng.sample(range(12), rng.randint(0, 5)) for _ in range(size)]


def naive_evidence(baskets):
    """The manual's regression, solved on the baskets themselves."""
    held = np.array([[item in basket for item in range(12)] for basket in baskets], float)
    weights = np.array([(len(b) - 1) ** -0.7 if len(b) > 1 else 0 for b in baskets])
    together = held.T * weights @ held
    ridge, company = 30 * together.trace() / held.sum(), together.sum(0) - together.diagonal()
    evidence, scaled = {}, held * np.sqrt(weights)[:, None]
    for b in range(12):
        chance = company * company[b] / company.sum()
        if sides := [a for a in range(12) if a != b and together[a, b] > 0.8 * chance[a]]:
            design = np.vstack([scaled[:, sides], np.sqrt(ridge) * np.eye(len(sides))])
            found, _ = nnls(design, np.append(scaled[:, b], np.zeros(len(sides))))
            evidence |= {(a, b): weight for a, weight in zip(sides, found, strict=True)}
    return evidence


def evidence_of(model):
    return {(rule["lhs"][0], rule["rhs"][0]): rule["evidence"] for rule in model.rules}


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(4))
def test_evidence_is_as_defined(seed):
    baskets = [
        [*b, 11] if 0 in b and 11 not in b else b for b in random_baskets(seed, 60 + 200 * seed)
    ]
    found = evidence_of(bk.Recommender(min_count=1).fit(baskets))
    expected = naive_evidence(baskets)
    assert len(expected) > 10
    for pair in {*found, *expected}:
        assert found.get(pair, 0) == pytest.approx(expected.get(pair, 0), abs=1e-3)


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(8))
def test_ranking_and_reasons_are_those_of_adding_up_the_rules(seed):
    baskets, k = random_baskets(seed), (1, 3, 5, 50)[seed % 4]
    model = bk.Recommender(rules_per_item=1 + seed).fit(baskets)
    evidence, counts = evidence_of(model), Counter(item for basket in baskets for item in basket)
    assert max(Counter(b for _, b in evidence).values()) <= 1 + seed
    asked = [[*basket, *basket[:1], 99] for basket in random_baskets(seed + 100)]

    def votes(basket, item):
        return [evidence.get((a, item), 0) for a in set(basket)]

    def best(basket):
        lacking = set(counts) - set(basket)
        return sorted(lacking, key=lambda b: (-round(sum(votes(basket, b)), 9), -counts[b], b))[:k]

    assert model.recommend(asked, k) == list(map(best, asked))
    explained = list(model.explain(asked, k))
    assert [(row["basket"], row["rank"], *row["rhs"]) for row in explained] == [
        (at, rank, item) for at, one in enumerate(asked) for rank, item in enumerate(best(one), 1)
    ]
    for row in explained:
        cast = votes(asked[row["basket"]], row["rhs"][0])
        assert row["score"] == pytest.approx(sum(cast), abs=1e-9)
        assert evidence.get((*row["lhs"], *row["rhs"]), 0) == pytest.approx(max(cast), abs=1e-9)
        with_lhs = [basket for basket in baskets if set(row["lhs"]) <= set(basket)]
        assert row["count"] == sum(row["rhs"][0] in basket for basket in with_lhs)
        assert row["confidence"] == row["count"] / len(with_lhs)


def test_any_source_of_baskets_gives_the_same():
    model = bk.Recommender().fit(SHOP)
    asked = [["tea", "new"], [], ["milk"]]
    expected = [["jam", "bread"], ["bread", "jam"], ["bread", "jam"]]
    for source in (
        asked,
        iter(asked),
        bk.transactions(asked),
        pl.Series(asked),
        [*asked[:2], {"milk", None}],
    ):
        assert model.recommend(source, k=2) == expected
    assert model.recommend([]) == []
    assert len(model.explain([])) == 0


def test_min_count_is_of_whole_baskets():
    assert set(evidence_of(bk.Recommender(min_count=4).fit(SHOP))) == {
        ("tea", "jam"),
        ("jam", "tea"),
    }


def test_numbers_match_their_text_but_not_padded_text():
    assert bk.Recommender().fit([["7", "8"], ["9"], ["9"]]).recommend([[7]], 1) == [["8"]]
    assert bk.Recommender().fit([[7, 8], [9], [9]]).recommend([["7"]], 1) == [[8]]
    assert bk.Recommender().fit([["07", "8"], ["9"], ["9"]]).recommend([[7]], 1) == [["9"]]


def test_weights_are_repeats():
    weighted = bk.transactions([["tea", "jam"], ["bread"], ["bread", "milk"]], weight=[4, 5, 2])
    models = bk.Recommender().fit(weighted), bk.Recommender().fit(SHOP)
    assert evidence_of(models[0]) == evidence_of(models[1]) != {}


def test_evaluation_learns_only_from_earlier_baskets():
    baskets = [["x", "y"]] * 2 + [["a", "b"]] * 4 + [["c"]] * 4
    model = bk.Recommender()
    unseen = model.evaluate(bk.transactions(baskets, time=[9, 9, *range(8)]), k=1)
    assert (unseen.hit_rate, unseen.trained_on, unseen.tested_on) == (0, 8, 2)
    seen = model.evaluate([*[["c"]] * 5, *[["a", "b"]] * 5], k=1)
    assert (seen.hit_rate, seen.popular_hit_rate, seen.by_time) == (1, 0, False)
    assert "not fitted" in repr(model)


@pytest.mark.parametrize("baskets", [SHOP, random_baskets(0), [["only"]]])
def test_a_saved_model_recommends_the_same(baskets, tmp_path):
    model = bk.Recommender().fit(baskets)
    model.save(tmp_path / "model")
    loaded = bk.Recommender.load(tmp_path / "model")
    assert list(loaded.explain(baskets)) == list(model.explain(baskets))


def test_other_files_are_no_model(tmp_path):
    bk.rules(SHOP, min_count=1).write(path := tmp_path / "rules.parquet")
    with pytest.raises(bk.BasketryError, match="holds rules, not a recommender"):
        bk.Recommender.load(path)
    bk.Recommender().fit(SHOP).save(path)
    bk.load(path).sort("lift").write(path)
    with pytest.raises(bk.BasketryError, match="filtered or sorted"):
        bk.Recommender.load(path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: bk.Recommender().recommend([["tea"]]), "not fitted"),
        (lambda model: model.recommend(["tea", "jam"]), "list of items"),
        (lambda model: model.recommend([["tea"]], k=0), "k must be"),
        (lambda model: model.fit([[], []]), "no items"),
        (lambda model: model.evaluate(SHOP, holdout=1), "0 baskets to learn from"),
        (lambda model: model.evaluate([["a"]] * 9), "0 of two or more items"),
        (lambda model: bk.Recommender(min_support=5), "min_count=5"),
        (lambda model: model.recommend([["tea"]] * 100_000), "memory_limit"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(bk.BasketryError, match=message):
        call(bk.Recommender(memory_limit="20MB").fit(SHOP))


def test_dimensions_are_evidence_but_are_never_recommended_or_hidden():
    sales = {"items": [["tea", "jam"], ["ice", "cola"]] * 20, "region": ["hill", "coast"] * 20}
    tx = bk.transactions(pl.DataFrame(sales), item="items", dimensions="region")
    model = bk.Recommender().fit(tx)
    assert model.recommend([["tea"], ["region=hill"]], k=9) == [
        ["jam", "cola", "ice"],
        ["jam", "tea", "cola", "ice"],
    ]
    assert model.evaluate(tx, k=1, holdout=0.5).hit_rate == 1
    table = bk.transactions(pl.DataFrame({"a": [1, 2], "b": [3, 4]}), layout="table")
    assert bk.Recommender().fit(table).recommend([["a=2"]], k=1) == [["b=4"]]


def test_the_memory_for_weighing_pairs_counts_towards_the_limit():
    with pytest.raises(bk.TooManyPatterns, match="max_basket_size"):
        bk.Recommender(memory_limit="3MB").fit([list(range(200))])


def test_the_worked_cases():
    model = bk.Recommender(min_count=2).fit(letter_baskets("ac*2 bc*2 ab"))
    assert model.recommend([["a", "b"]]) == [edge_case("recommend")["answer"]]

    def rule(baskets):
        return bk.rules(letter_baskets(baskets), min_count=1, where="'a' in lhs and 'b' in rhs")

    later = rule("ab").evaluate(letter_baskets(edge_case("holdout")["input"]))
    figures = {"fires": later["lhs_count"].item(), "hits": later["count"].item()}
    assert figures == edge_case("holdout")["answer"]
    lifts = {"A": rule("ab*2 c*2")["lift"].item(), "B": rule("ab a b c")["lift"].item()}
    assert lifts == {name: float(lift) for name, lift in edge_case("segments")["answer"].items()}
