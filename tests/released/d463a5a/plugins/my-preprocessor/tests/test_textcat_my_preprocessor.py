from textcat_core.testing import check_component

from textcat_my_preprocessor.preprocessor import MyPreprocessorPreprocessor


def test_keeps_the_contract():
    check_component("preprocessor", MyPreprocessorPreprocessor)


def test_cuts_long_words_only():
    stemmer = MyPreprocessorPreprocessor(letters=4)
    assert stemmer.transform(["bakers and bakeries"]) == ["bake and bake"]
