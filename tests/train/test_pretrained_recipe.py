"""The parts of the pretrained model's recipe that need no public data."""

import random

from runtime import Classifier
from runtime.text.tokenizer import Tokenizer
from train.pretrained.grammar import LABELS, Grammar, read_lists
from train.pretrained.noise import add_typos
from train.text.rules import standard_rules


def test_composed_texts_fill_every_slot_and_repeat_with_their_seed():
    real = dict.fromkeys(LABELS, ("a real text",))
    composed = Grammar(0, real).compose(20_000)
    assert not [text for text in composed.texts if {"{", "}"} & set(text)]
    assert set(composed.labels) == set(LABELS)
    assert len(set(composed.texts)) > 15_000
    assert Grammar(0, real).compose(20_000) == composed


def test_typos_change_about_three_in_ten_longer_words():
    words = add_typos("a wonderful " * 1000, random.Random(0)).split()
    assert words.count("a") == 1000
    assert 650 < words.count("wonderful") < 750


def test_the_shipped_model_has_the_standard_rules_and_one_id_for_all_listed_people():
    manifest, people = Classifier().manifest, read_lists("people")
    assert manifest.rules.substitutions == list(standard_rules().substitutions)
    tokenizer = Tokenizer(manifest.rules, manifest.vocabulary)
    assert set(tokenizer.ids(people["groups"] + people["names"]).tolist()) == {4}
    for line in people["genders"]:
        assert len(set(tokenizer.ids(line).tolist())) == 1
