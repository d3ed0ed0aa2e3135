"""Scripts without spaces or with combining marks, from the command line to the explanation."""

import itertools
import json
import unicodedata
from pathlib import Path

import numpy as np
import pytest

from textcat_core import Pipeline, read_corpus, registry
from textcat_core.unicode import cut_unspaced, normalized

SHOPS = {
    "chinese": (
        ["我们卖新鲜的面包和蛋糕", "面包店每天烤面包", "蛋糕和面包都很好吃"],
        ["我们提供汽车维修服务", "更换汽车轮胎和刹车", "专业维修发动机"],
        ["我想买面包", "汽车维修"],
    ),
    "thai": (
        ["ร้านขายขนมปังสดใหม่", "ขนมปังและเค้กอร่อย", "อบขนมปังทุกวัน"],
        ["บริการซ่อมรถยนต์", "เปลี่ยนยางรถยนต์", "อู่ซ่อมเครื่องยนต์"],
        ["อยากซื้อขนมปัง", "รับซ่อมรถยนต์"],
    ),
    "hindi": (
        ["ताज़ी रोटी और मिठाई", "रोटी की दुकान", "मीठी रोटी"],
        ["गाड़ी की मरम्मत", "गाड़ी के टायर", "इंजन मरम्मत"],
        ["मुझे रोटी चाहिए", "मरम्मत कराना"],
    ),
}


@pytest.mark.parametrize(
    ("script", "word"), [("chinese", "面包"), ("thai", "ปัง"), ("hindi", "रोटी")]
)
def test_labels_and_explaining_words_need_no_flag(textcat, script, word):
    bakeries, garages, new = SHOPS[script]
    rows = [f"{text},bakery" for text in bakeries] + [f"{text},garage" for text in garages]
    Path("shops.csv").write_text("\n".join(["text,label", *rows]), encoding="utf-8")
    textcat("train", "shops.csv", "-o", "m.textcat")
    result = textcat("predict", "m.textcat", "--explain", "--text", new[0], "--text", new[1])
    records = list(map(json.loads, result.stdout.splitlines()))
    assert [record["labels"] for record in records] == [["bakery"], ["garage"]]
    assert word in records[0]["suggestions"][0]["words"]


def test_only_unspaced_runs_are_cut():
    assert cut_unspaced("买iPhone手机, パン 빵집").split() == (
        ["买", "iPhone", "手", "手机", "机", ",", "パン", "빵집"]
    )


@pytest.mark.parametrize("name", ["bow", "tfidf"])
def test_a_saved_vocabulary_of_whole_runs_still_finds_them(name):
    fitted = registry.create("representation", name).fit(["bread"])
    state = fitted.get_state()
    state.get("text", state)["terms"] = np.frombuffer("汽车维修\n".encode(), np.uint8)
    fitted.set_state(state, 1)
    assert fitted.transform(["汽车维修", "汽车"]).toarray().tolist() == [[1], [0]]


def test_long_runs_of_marks_are_never_reordered_whole(monkeypatch, tmp_path):
    """Reordering is quadratic in the length of a run, wherever it happens."""
    longest, real = [0], unicodedata.normalize

    def watched(form, text):
        runs = itertools.groupby(map(unicodedata.combining, text), bool)
        longest.extend(len(list(run)) for is_mark, run in runs if is_mark)
        return real(form, text)

    monkeypatch.setattr(unicodedata, "normalize", watched)
    text = "a" + "\u0301\u0316" * 3000
    (tmp_path / "a.csv").write_text(f"text,label\n{text},{text}\nbar,B\n", encoding="utf-8")
    corpus = read_corpus(tmp_path / "a.csv")
    model = Pipeline(clf="knn", lang="en").fit([text, "bar"], corpus.labels)
    assert len(model.predict([text], explain=True)) == 1
    assert 1 < max(longest) <= 2000


def test_a_long_run_of_signs_is_left_alone():
    assert normalized("e\u0301" + "-" * 300) == "é" + "-" * 300
