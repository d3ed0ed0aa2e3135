from pathlib import Path as _Path
from subprocess import run as _run
from textcat_core import Pipeline, read_corpus

corpus = read_corpus("demo")  # or a file: read_corpus("companies.xlsx", text_columns=["objeto"])
model = Pipeline(clf="vgram-cor", lang="pt").fit(corpus.texts, corpus.labels, ids=corpus.ids)
[record] = model.predict(["padaria e confeitaria"], top=3, explain=True)
print(record["labels"], record["suggestions"])

model.save("companies.textcat")
model = Pipeline.load("companies.textcat")

import pandas as pd

frame = pd.DataFrame({"id": corpus.ids, "about": corpus.texts, "codes": corpus.labels})
model = Pipeline("knn").fit(frame, "codes", text_column="about")
coded = model.predict_frame(frame[:5])  # the model remembers the columns
print(coded[["about", "predicted_labels"]])

from pathlib import Path
from textcat_core import Output, merge_corpora

Path("more.csv").write_text("id,text,labels\nn1,padaria e doces,4721102\n")
Pipeline("knn").fit(merge_corpora([corpus, read_corpus("more.csv")])).save("both.textcat")

with Pipeline.updating("companies.textcat") as model:  # locks, loads, and saves at the end
    model.learn(model.read("more.csv"))

Output("predictions", "coded.xlsx").write(model.stream("more.csv"))
for batch, records in model.stream("more.csv").batches:
    print(batch.texts, records)

from textcat_core import cross_validate, evaluate
from textcat_experiments import compare, tune

[result] = cross_validate(corpus, Pipeline("linear", lang="pt"), folds=3, metrics="all")
print(result.mean("micro-f1"), pd.DataFrame(result.to_rows()))

comparison = compare(corpus, ["knn", "linear"], combiners="average", folds=3)
print(pd.DataFrame(comparison.to_rows()))

train, test = corpus.split(0.2)
tuning = tune(train, {"clf.k": [5, 20]}, clf="knn")
print(pd.DataFrame(tuning.to_rows()))
print(evaluate(Pipeline("knn").fit(train), test))

from textcat_core import registry

print(registry.names("classifier"))
tfidf = registry.create("representation", "tfidf:fold-accents=false")
X = tfidf.fit(["pães e bolos", "peças e pneus"], None).transform(["pães", "pneus"])
vgram = registry.get("classifier", "vgram-cor")(neurons=512)
print(vgram.fit(X, [[1, 0], [0, 1]]).scores(X))

import re
from dataclasses import dataclass

from textcat_core import param
from textcat_core.testing import check_component


@registry.register("preprocessor", "cut")
@dataclass(kw_only=True)
class Cut:
    """Cuts each word down to its first letters."""

    letters: int = param(5, "how many letters to keep", min=1)

    def transform(self, texts):
        return [re.sub(r"\w+", lambda word: word[0][: self.letters], text) for text in texts]


check_component("preprocessor", Cut)
print(cross_validate(corpus, Pipeline("knn", pre="cut:letters=4"), folds=3))

from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer
from textcat_core.estimator import TextcatClassifier

folds = KFold(3, shuffle=True, random_state=0)
search = GridSearchCV(TextcatClassifier("knn", lang="pt"), {"clf__k": [5, 20]}, cv=folds)
search.fit(corpus.texts, corpus.labels)
print(search.best_params_, search.predict(["padaria e confeitaria"]))
search.best_estimator_.pipeline_.save("best.textcat")

Y = MultiLabelBinarizer().fit_transform(corpus.labels)
print(cross_val_score(TextcatClassifier("linear"), corpus.texts, Y, scoring="f1_micro", cv=3))

import sklearn
from sklearn.model_selection import GroupKFold, cross_val_predict

companies = [row // 3 for row in range(len(corpus))]
with sklearn.config_context(enable_metadata_routing=True):
    model = TextcatClassifier("knn")
    sets = cross_val_predict(model, corpus.texts, Y, cv=GroupKFold(3), params={"groups": companies})
